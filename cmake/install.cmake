# Installs the headers, the library and its CMake package. A wheel has them inside the Python
# package.

if(KENDALL_EXT_PYTHON)
  set(include_dir kendall_ext/include)
  set(library_dir kendall_ext/lib)
else()
  include(GNUInstallDirs)
  set(include_dir ${CMAKE_INSTALL_INCLUDEDIR})
  set(library_dir ${CMAKE_INSTALL_LIBDIR})
endif()
set(config_dir ${library_dir}/cmake/kendall_ext)

install(DIRECTORY cpp/include/ DESTINATION ${include_dir})
install(TARGETS kendall_ext EXPORT kendall_ext
        ARCHIVE DESTINATION ${library_dir} INCLUDES DESTINATION ${include_dir})
install(EXPORT kendall_ext NAMESPACE kendall_ext:: FILE kendall_extTargets.cmake
        DESTINATION ${config_dir})
if(WIN32)  # A caller must be built with the library's toolchain.
  install(FILES cmake/zig.cmake cmake/zig_rules.cmake DESTINATION ${config_dir})
endif()
if(KENDALL_EXT_ZIG AND SKBUILD)  # The licences of the runtimes inside the extension.
  cmake_path(GET KENDALL_EXT_ZIG PARENT_PATH zig_folder)
  set(licenses ${SKBUILD_METADATA_DIR}/licenses/runtimes)
  install(FILES ${zig_folder}/LICENSE DESTINATION ${licenses} RENAME zig.txt)
  install(FILES ${zig_folder}/lib/libcxx/LICENSE.TXT DESTINATION ${licenses} RENAME llvm.txt)
  install(FILES ${zig_folder}/lib/libc/mingw/COPYING DESTINATION ${licenses} RENAME mingw-w64.txt)
endif()

include(CMakePackageConfigHelpers)
configure_file(cmake/kendall_extConfig.cmake.in kendall_extConfig.cmake @ONLY)
write_basic_package_version_file(kendall_extConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/kendall_extConfig.cmake
              ${PROJECT_BINARY_DIR}/kendall_extConfigVersion.cmake
        DESTINATION ${config_dir})
