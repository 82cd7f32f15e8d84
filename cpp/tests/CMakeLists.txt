# Tests of the public API, as a caller sees it: against an installed kendall_ext, or with
# -DKENDALL_EXT_SOURCE=DIR against one built here by add_subdirectory. Runs the examples too.
cmake_minimum_required(VERSION 3.21)
project(kendall_ext_tests LANGUAGES CXX)

if(KENDALL_EXT_SOURCE)
  add_subdirectory(${KENDALL_EXT_SOURCE} kendall_ext)
else()
  find_package(kendall_ext CONFIG REQUIRED)
endif()
find_package(Threads REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(api_tests ${sources})
set_target_properties(api_tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_compile_options(api_tests PRIVATE -Wall -Wextra -Wpedantic -Werror)
target_link_libraries(api_tests PRIVATE kendall_ext::kendall_ext Threads::Threads)
if(WIN32)  # The stack that Microsoft's linker gives a program; mingw-w64's give more.
  target_link_options(api_tests PRIVATE LINKER:--stack,1048576)
endif()

enable_testing()
foreach(level baseline avx2 avx512)  # A CPU that lacks a level takes the next one down.
  add_test(NAME api_${level} COMMAND api_tests)
  set_tests_properties(api_${level} PROPERTIES ENVIRONMENT KENDALL_EXT_ISA=${level})
endforeach()

# No public call gives the solver's single-precision values, whose error bounds it relies on.
add_executable(single_kernel_tests internal/test_single_kernel.cpp)
target_compile_options(single_kernel_tests PRIVATE -Wall -Wextra -Wpedantic -Werror)
target_include_directories(single_kernel_tests PRIVATE ../src)
target_link_libraries(single_kernel_tests PRIVATE kendall_ext::kendall_ext Threads::Threads)
foreach(level baseline avx2 avx512)
  add_test(NAME single_kernel_${level} COMMAND single_kernel_tests)
  set_tests_properties(single_kernel_${level} PROPERTIES ENVIRONMENT KENDALL_EXT_ISA=${level})
endforeach()

# No public call takes a made-up file system, and a build with OpenMP never runs our own pool of
# threads. So these tests compile those sources themselves.
foreach(part cgroup thread_pool)
  add_executable(${part}_tests internal/test_${part}.cpp ../src/support/${part}.cpp)
  target_compile_features(${part}_tests PRIVATE cxx_std_20)
  target_compile_options(${part}_tests PRIVATE -Wall -Wextra -Wpedantic -Werror)
  target_include_directories(${part}_tests PRIVATE ../include ../src)
  target_link_libraries(${part}_tests PRIVATE Threads::Threads)
  add_test(NAME ${part} COMMAND ${part}_tests)
endforeach()

# It replaces the allocator, so it is a program of its own. The Python tests run it.
add_executable(answer_frames live/answer_frames.cpp)
target_compile_options(answer_frames PRIVATE -Wall -Wextra -Wpedantic -Werror)
target_link_libraries(answer_frames PRIVATE kendall_ext::kendall_ext)

add_subdirectory(../examples examples)
if(KENDALL_EXT_SOURCE)
  add_subdirectory(../../bench/sweep sweep)  # Only built, so that they are checked too.
  add_subdirectory(../../bench/live live_bench)
endif()
