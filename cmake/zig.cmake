# The toolchain for 64-bit Windows: the Clang, libc++ and mingw-w64 of the Python package `ziglang`.
# It links its runtimes statically, and gives the same code on a Windows host and on any other.
#   cmake -B build -GNinja --toolchain cmake/zig.cmake

if(NOT KENDALL_EXT_ZIG)
  find_program(Python_EXECUTABLE NAMES python python3 py NAMES_PER_DIR)
  execute_process(
    COMMAND ${Python_EXECUTABLE} -X utf8 -c "import ziglang; print(ziglang.__path__[0], end='')"
    OUTPUT_VARIABLE zig_folder ENCODING UTF8 ERROR_QUIET)
  find_program(KENDALL_EXT_ZIG zig PATHS "${zig_folder}" NO_DEFAULT_PATH)
endif()
if(NOT KENDALL_EXT_ZIG)
  message(FATAL_ERROR "Install the compiler with: pip install ziglang==0.15.2")
endif()
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES KENDALL_EXT_ZIG)

if(NOT CMAKE_HOST_WIN32)
  set(CMAKE_SYSTEM_NAME Windows)
  set(CMAKE_SYSTEM_PROCESSOR AMD64)
endif()

# Without a target, zig would compile for the very CPU that it runs on.
set(CMAKE_CXX_COMPILER "${KENDALL_EXT_ZIG}" c++ -target x86_64-windows-gnu)
set(CMAKE_RC_COMPILER "${KENDALL_EXT_ZIG}")  # CMake wants one, though nothing here has resources.
set(CMAKE_AR "${KENDALL_EXT_ZIG}" CACHE FILEPATH "The archiver, as `zig ar`")
set(CMAKE_USER_MAKE_RULES_OVERRIDE_CXX "${CMAKE_CURRENT_LIST_DIR}/zig_rules.cmake")
# Unasked, zig adds debugging information, which slows the build.
set(CMAKE_CXX_FLAGS_RELEASE_INIT -g0)
