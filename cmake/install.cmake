include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(reference ${PROJECT_BINARY_DIR}/reference)
add_custom_command(OUTPUT ${reference}/tune.1 ${reference}/tune DEPENDS tune
  COMMAND ${CMAKE_COMMAND} -E make_directory ${reference}
  COMMAND tune help man > ${reference}/tune.1
  COMMAND tune help completion > ${reference}/tune)
add_custom_target(tune_reference ALL DEPENDS ${reference}/tune.1 ${reference}/tune)
install(FILES ${reference}/tune.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${reference}/tune DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)

install(TARGETS tune)
install(TARGETS libtune EXPORT libtune INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
file(STRINGS cmake/public_headers.txt public_headers)
foreach(header IN LISTS public_headers)
  cmake_path(GET header PARENT_PATH folder)
  install(FILES ${header} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/${folder})
endforeach()
if(TUNE_NOTICES)
  install(DIRECTORY ${TUNE_NOTICES}/ DESTINATION ${CMAKE_INSTALL_DOCDIR}/notices)
endif()

set(package ${CMAKE_INSTALL_LIBDIR}/cmake/libtune)
install(EXPORT libtune NAMESPACE libtune:: FILE targets.cmake DESTINATION ${package})
write_basic_package_version_file(libtune-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/libtune-config.cmake ${PROJECT_BINARY_DIR}/libtune-config-version.cmake
        DESTINATION ${package})

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The libtune project")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# Only for linking the library.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS
    "libtbb-dev, libfmt-dev, libtomlplusplus-dev, libsqlite3-dev, zlib1g-dev, libcsv-dev, libelf-dev, libicu-dev, libmd-dev")
include(CPack)
