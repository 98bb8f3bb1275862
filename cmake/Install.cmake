# What `cmake --install` puts where, and the Debian package. The installed tree can be moved.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
set(generated "${PROJECT_BINARY_DIR}/generated")

install(TARGETS kiln EXPORT kiln)
install(TARGETS kiln-run)
install(TARGETS libkiln EXPORT kiln INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
install(DIRECTORY include/ TYPE INCLUDE)
install(DIRECTORY scripts examples docs/luals DESTINATION "${CMAKE_INSTALL_DATADIR}/kiln"
        PATTERN __pycache__ EXCLUDE)
install(FILES README.md TYPE DOC)
install(DIRECTORY docs TYPE DOC PATTERN luals EXCLUDE)

add_custom_command(
  OUTPUT "${generated}/kiln.1"
  COMMAND kiln help --man -o "${generated}/kiln.1"
  DEPENDS kiln
  COMMENT "Writing the man page"
  VERBATIM)
add_custom_target(man-page ALL DEPENDS "${generated}/kiln.1")
install(FILES "${generated}/kiln.1" DESTINATION "${CMAKE_INSTALL_MANDIR}/man1")

# `find_package(kiln)` gives the library `kiln::kiln` and the program `kiln::compiler`.
set(package_folder "${CMAKE_INSTALL_LIBDIR}/cmake/kiln")
set_target_properties(kiln PROPERTIES EXPORT_NAME compiler)
install(EXPORT kiln NAMESPACE kiln:: FILE kiln-config.cmake DESTINATION "${package_folder}")
write_basic_package_version_file("${generated}/kiln-config-version.cmake"
                                 COMPATIBILITY SameMajorVersion)
install(FILES "${generated}/kiln-config-version.cmake" DESTINATION "${package_folder}")

file(RELATIVE_PATH to_headers "${CMAKE_INSTALL_FULL_LIBDIR}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
configure_file(cmake/kiln.pc.in "${generated}/kiln.pc" @ONLY)
install(FILES "${generated}/kiln.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The kiln project")
set(CPACK_PACKAGE_DESCRIPTION
    "kiln compiles MLIR programs of linalg on tensors for CPUs and GPUs. This package
has the command line, kiln-run, libkiln with its headers, and the default schedule.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
# The headers include DLPack's, and `kiln compile` links with `cc`.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libdlpack-dev, gcc | c-compiler, libc6-dev | libc-dev")
include(CPack)
