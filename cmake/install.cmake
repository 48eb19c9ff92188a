# What `cmake --install` gives: the command, the libraries, the public headers and a CMake package.

include(CMakePackageConfigHelpers)

set(package_folder "${CMAKE_INSTALL_LIBDIR}/cmake/freshet")
set(private_folder "${CMAKE_INSTALL_LIBDIR}/freshet")

# One export for each library, so that a user needs only the dependencies of those that they link.
get_property(libraries GLOBAL PROPERTY FRESHET_LIBRARIES)
set(library_needs "")
foreach(target IN LISTS libraries)
  get_target_property(name ${target} EXPORT_NAME)
  install(TARGETS ${target} EXPORT freshet-${name}
          ARCHIVE DESTINATION "${private_folder}" INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
  install(EXPORT freshet-${name} NAMESPACE freshet:: DESTINATION "${package_folder}")
  get_target_property(links ${target} INTERFACE_LINK_LIBRARIES)
  string(REGEX MATCHALL "freshet::[a-z_]+" needs "${links}")
  list(TRANSFORM needs REPLACE "freshet::" "")
  string(APPEND library_needs "  set(needs_${name} \"${needs}\")\n")
endforeach()

get_property(headers GLOBAL PROPERTY FRESHET_API_HEADERS)
foreach(header IN LISTS headers)
  cmake_path(GET header PARENT_PATH folder)
  install(FILES "${header}" DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/freshet/${folder}")
endforeach()

configure_package_config_file(cmake/freshet-config.cmake.in freshet-config.cmake
                              INSTALL_DESTINATION "${package_folder}")
write_basic_package_version_file(freshet-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/dependencies.cmake "${PROJECT_BINARY_DIR}/freshet-config.cmake"
              "${PROJECT_BINARY_DIR}/freshet-config-version.cmake"
        DESTINATION "${package_folder}")
install(FILES README.md CHANGELOG.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)

if(NOT TARGET freshet)
  return()
endif()

# The command carries GCC's runtime, which is newer than the system's.
foreach(runtime libstdc++.so.6 libgcc_s.so.1)
  execute_process(COMMAND "${CMAKE_CXX_COMPILER}" -print-file-name=${runtime}
                  OUTPUT_VARIABLE path OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  file(REAL_PATH "${path}" path)
  install(FILES "${path}" DESTINATION "${private_folder}" RENAME ${runtime})
endforeach()
cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_LIBDIR BASE_DIRECTORY "${CMAKE_INSTALL_FULL_BINDIR}"
           OUTPUT_VARIABLE to_libraries)
set(search_path "$ORIGIN/${to_libraries}/freshet")
set_target_properties(freshet PROPERTIES INSTALL_RPATH "${search_path}")
install(TARGETS freshet)
# A compiler may have put its own folder in front.
cmake_path(ABSOLUTE_PATH CMAKE_INSTALL_BINDIR BASE_DIRECTORY "/" OUTPUT_VARIABLE bin_folder)
if(NOT IS_ABSOLUTE "${CMAKE_INSTALL_BINDIR}")
  string(PREPEND bin_folder "\${CMAKE_INSTALL_PREFIX}")
endif()
install(CODE "file(RPATH_SET FILE \"\$ENV{DESTDIR}${bin_folder}/freshet\" NEW_RPATH \"${search_path}\")")

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "Freshet maintainers")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION database)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# What is loaded at run time, and so cannot be told from the binary.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "ca-certificates, libsasl2-modules, tzdata")
include(CPack)
