cmake_minimum_required(VERSION 3.21...3.31)

file(STRINGS pyproject.toml version_line REGEX "^version = ")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version_line}")
if(SKBUILD AND CMAKE_HOST_WIN32 AND NOT SKBUILD_SOABI MATCHES "win_amd64")
  message(FATAL_ERROR "On Windows, kendall_ext needs a Python for x86-64: install that one.")
endif()
project(kendall_ext VERSION ${version} LANGUAGES CXX)

option(KENDALL_EXT_OPENMP "Use threads: OpenMP's, or else a pool of our own" ON)
option(KENDALL_EXT_WERROR "Treat warnings as errors" OFF)
option(KENDALL_EXT_INSTALL "Install the library and its headers" ${PROJECT_IS_TOP_LEVEL})
option(KENDALL_EXT_PYTHON "Build the Python extension; pip turns this on" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The build type" FORCE)
endif()

# MSVC lacks the vector types of the hot loops, and GCC misaligns them on Windows's stack.
if(WIN32 AND NOT (MINGW AND CMAKE_CXX_COMPILER_ID STREQUAL "Clang"))
  message(FATAL_ERROR " kendall_ext needs Clang for mingw-w64: pip install ziglang==0.15.2 ninja, "
                      "then cmake --fresh -GNinja --toolchain ${PROJECT_SOURCE_DIR}/cmake/zig.cmake")
elseif(NOT CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
  message(FATAL_ERROR "kendall_ext needs GCC or Clang: its hot loops use their vector types.")
endif()

include(cmake/eigen.cmake)
include(cmake/simd.cmake)

# Flags shared by everything compiled here. Implicit FMA contraction is off so that a value has
# the same bits whichever loop computes it.
function(kendall_ext_configure target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wshadow -ffp-contract=off
                         -fno-math-errno $<$<BOOL:${KENDALL_EXT_WERROR}>:-Werror>)
  target_compile_definitions(${target} PRIVATE KENDALL_EXT_VERSION="${PROJECT_VERSION}")
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_EXTENSIONS OFF
                        CXX_VISIBILITY_PRESET hidden CXX_SCAN_FOR_MODULES OFF)
endfunction()

file(GLOB sources CONFIGURE_DEPENDS cpp/src/*/*.cpp)
list(FILTER sources EXCLUDE REGEX "/simd/routines\\.cpp$")
if(WIN32)
  list(FILTER sources EXCLUDE REGEX "_posix\\.cpp$")
else()
  list(FILTER sources EXCLUDE REGEX "_windows\\.cpp$")
endif()
add_library(kendall_ext STATIC ${sources})
add_library(kendall_ext::kendall_ext ALIAS kendall_ext)
kendall_ext_configure(kendall_ext)
# A parent project without a build type would otherwise get an unoptimised library.
target_compile_options(kendall_ext PRIVATE $<$<CONFIG:>:-O3 -DNDEBUG>)
kendall_ext_add_simd(kendall_ext)
kendall_ext_use_eigen(kendall_ext)
target_include_directories(kendall_ext
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/cpp/include>
  PRIVATE cpp/src)

find_package(Threads REQUIRED)
target_link_libraries(kendall_ext PRIVATE Threads::Threads)
set(uses_openmp OFF)
if(KENDALL_EXT_OPENMP)
  # On Windows, Clang's runtime would be one more DLL, and it aborts beside that of Intel's MKL.
  if(NOT WIN32)
    find_package(OpenMP COMPONENTS CXX)
  endif()
  if(OpenMP_CXX_FOUND)
    target_link_libraries(kendall_ext PRIVATE OpenMP::OpenMP_CXX)
    set(uses_openmp ON)
  else()
    set_property(SOURCE cpp/src/support/team.cpp APPEND PROPERTY
                 COMPILE_DEFINITIONS KENDALL_EXT_THREAD_POOL)
  endif()
endif()

if(KENDALL_EXT_INSTALL)
  include(cmake/install.cmake)
endif()

if(KENDALL_EXT_PYTHON)
  find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
  find_package(pybind11 CONFIG REQUIRED)
  file(GLOB bindings CONFIGURE_DEPENDS cpp/bindings/*.cpp)
  pybind11_add_module(_core NO_EXTRAS OPT_SIZE ${bindings})
  kendall_ext_configure(_core)
  # Parsing pybind11 takes most of each file's compile time, so parse it once.
  set_target_properties(_core PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  target_include_directories(_core PRIVATE cpp/src)
  target_link_libraries(_core PRIVATE kendall_ext)
  if(WIN32)
    target_compile_definitions(_core PRIVATE MS_WIN64=)  # Python 3.11 defines it only for MSVC.
  endif()
  install(TARGETS _core DESTINATION kendall_ext)
endif()
