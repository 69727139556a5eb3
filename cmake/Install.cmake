# Install rules. Every path in the installed tree is relative, so the tree can be moved.

include(CMakePackageConfigHelpers)

set(pkgconfig_folder ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/weir)
file(RELATIVE_PATH pkgconfig_to_headers
    ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})

function(weir_install_library name description requires)
    if(NOT TARGET ${name})
        return()
    endif()
    install(TARGETS ${name} ${name}-static EXPORT weir-targets
        LIBRARY COMPONENT runtime NAMELINK_COMPONENT dev
        ARCHIVE COMPONENT dev)

    get_target_property(link_flags ${name}-static WEIR_LINK_FLAGS)
    list(JOIN link_flags " " link_flags)
    configure_file(cmake/weir.pc.in ${name}.pc @ONLY)
    install(FILES ${PROJECT_BINARY_DIR}/${name}.pc DESTINATION ${pkgconfig_folder} COMPONENT dev)
endfunction()

weir_install_library(weir "${PROJECT_DESCRIPTION}" "")
weir_install_library(weir-job "Records, files, databases and job files for weir" weir)
install(DIRECTORY include/weir TYPE INCLUDE COMPONENT dev)

if(TARGET weir)
    install(EXPORT weir-targets NAMESPACE weir:: DESTINATION ${package_folder} COMPONENT dev)
endif()
write_basic_package_version_file(weir-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/weir-config.cmake ${PROJECT_BINARY_DIR}/weir-config-version.cmake
    DESTINATION ${package_folder} COMPONENT dev)

if(TARGET weir-command)
    install(TARGETS weir-command COMPONENT runtime)
endif()
install(FILES README.md CHANGELOG.md TYPE DOC COMPONENT runtime)
install(DIRECTORY docs examples TYPE DOC COMPONENT runtime PATTERN CMakeLists.txt EXCLUDE)

get_property(modules GLOBAL PROPERTY WEIR_MODULES)
foreach(module IN LISTS modules)
    install(TARGETS weir-module-${module}
        LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/weir COMPONENT ${module})
endforeach()
