# Finds Eigen's headers: the Python build environment's, then the system's, then a pinned release.

set(eigen_hints ${CMAKE_PREFIX_PATH})
list(TRANSFORM eigen_hints APPEND /cmeel.prefix)
find_package(Eigen3 CONFIG QUIET NO_DEFAULT_PATH PATHS ${eigen_hints})
if(NOT Eigen3_FOUND)
  find_package(Eigen3 CONFIG QUIET)
endif()

if(Eigen3_FOUND AND Eigen3_VERSION VERSION_GREATER_EQUAL 3.4)
  get_target_property(KENDALL_EXT_EIGEN_DIRS Eigen3::Eigen INTERFACE_INCLUDE_DIRECTORIES)
else()
  include(FetchContent)
  # SOURCE_SUBDIR names a folder without a CMakeLists.txt, so only the headers are used.
  FetchContent_Declare(kendall_ext_eigen
    GIT_REPOSITORY https://gitlab.com/libeigen/eigen.git
    GIT_TAG 3.4.1
    GIT_SHALLOW ON
    SOURCE_SUBDIR Eigen)
  FetchContent_MakeAvailable(kendall_ext_eigen)
  set(KENDALL_EXT_EIGEN_DIRS ${kendall_ext_eigen_SOURCE_DIR})
endif()

# The renamed namespace keeps our Eigen code apart from a caller's, which may be another version
# or built with other flags.
function(kendall_ext_use_eigen target)
  target_include_directories(${target} SYSTEM PRIVATE ${KENDALL_EXT_EIGEN_DIRS})
  target_compile_definitions(${target} PRIVATE EIGEN_DONT_PARALLELIZE EIGEN_MPL2_ONLY
                             Eigen=kendall_ext_eigen)
endfunction()
