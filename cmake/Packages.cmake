# `cpack -G DEB` makes weir, weir-dev and one package per module, so that a module's libraries are
# needed only by those who use it.

set(CPACK_PACKAGE_CONTACT "The weir project" CACHE STRING "The packages' Maintainer field")
set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_ENABLE_COMPONENT_DEPENDS ON)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})

set(CPACK_DEBIAN_RUNTIME_PACKAGE_NAME weir)
set(CPACK_DEBIAN_RUNTIME_PACKAGE_SECTION utils)
set(CPACK_COMPONENT_RUNTIME_DESCRIPTION "The weir command, the shared libraries and the manual.")

set(CPACK_DEBIAN_DEV_PACKAGE_SECTION libdevel)
set(CPACK_COMPONENT_DEV_DESCRIPTION "Headers, static libraries, pkg-config and CMake files.")
set(CPACK_COMPONENT_DEV_DEPENDS runtime)
# The static libraries are linked with what weir itself was built from.
file(STRINGS tools/packages.txt development_packages REGEX "^build .*-dev$")
list(TRANSFORM development_packages REPLACE "^build " "")
list(JOIN development_packages ", " CPACK_DEBIAN_DEV_PACKAGE_RECOMMENDS)

get_property(modules GLOBAL PROPERTY WEIR_MODULES)
foreach(module IN LISTS modules)
    string(TOUPPER ${module} component)
    set(CPACK_DEBIAN_${component}_PACKAGE_SECTION libs)
    set(CPACK_COMPONENT_${component}_DESCRIPTION
        "The ${module} module, which weir loads when a job or a launcher needs it.")
    set(CPACK_COMPONENT_${component}_DEPENDS runtime)
endforeach()
list(TRANSFORM modules PREPEND weir-)
list(JOIN modules ", " CPACK_DEBIAN_RUNTIME_PACKAGE_SUGGESTS)

include(CPack)
