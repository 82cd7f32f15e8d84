# Builds the hot loops once per instruction set, each in its own namespace.

function(kendall_ext_add_simd target)
  set(levels baseline)
  if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$"
     AND NOT CMAKE_OSX_ARCHITECTURES MATCHES "arm64")
    list(APPEND levels avx2 avx512)
    set(flags_avx2 -mavx2 -mfma)
    set(flags_avx512 -mavx512f -mavx512dq -mfma)
    if(KENDALL_EXT_ZIG)  # Clang implies this feature, but zig names each one that is off.
      list(APPEND flags_avx512 -mevex512)
    endif()
    target_compile_definitions(${target} PRIVATE KENDALL_EXT_X86_LEVELS)
  endif()
  foreach(level IN LISTS levels)
    set(objects ${target}_${level})
    add_library(${objects} OBJECT ${PROJECT_SOURCE_DIR}/cpp/src/simd/routines.cpp)
    kendall_ext_configure(${objects})
    target_include_directories(${objects} PRIVATE ${PROJECT_SOURCE_DIR}/cpp/include
                               ${PROJECT_SOURCE_DIR}/cpp/src)
    target_compile_definitions(${objects} PRIVATE KENDALL_EXT_ISA=${level})
    # Optimised in every build type: unoptimised vector code is slower than none.
    target_compile_options(${objects} PRIVATE -O2 ${flags_${level}})
    target_sources(${target} PRIVATE $<TARGET_OBJECTS:${objects}>)
  endforeach()
endfunction()
