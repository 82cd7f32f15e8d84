# A stand-alone project that uses an installed kendall_ext:
#   cmake -B build -Dkendall_ext_DIR="$(kendall-ext --cmake-dir)"
#   cmake --build build && ctest --test-dir build
cmake_minimum_required(VERSION 3.21)
project(kendall_ext_examples LANGUAGES CXX)

if(NOT TARGET kendall_ext::kendall_ext)
  find_package(kendall_ext CONFIG REQUIRED)
endif()

foreach(example train_and_predict classify_stream live_hands)
  add_executable(${example} ${example}.cpp)
  target_link_libraries(${example} PRIVATE kendall_ext::kendall_ext)
endforeach()

enable_testing()
add_test(NAME train_and_predict COMMAND train_and_predict quadrilaterals.kem)
add_test(NAME classify_stream
         COMMAND classify_stream quadrilaterals.kem ${CMAKE_CURRENT_SOURCE_DIR}/quadrilaterals.txt)
set_tests_properties(train_and_predict PROPERTIES FIXTURES_SETUP model)
set_tests_properties(classify_stream PROPERTIES FIXTURES_REQUIRED model
                     PASS_REGULAR_EXPRESSION "^kite\nsquare\nrectangle\n$")
