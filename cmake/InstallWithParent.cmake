# A project that builds weir's shared libraries installs them too, where its programs will look.

file(RELATIVE_PATH libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
# In a file, as no way of writing a dollar sign in a link option suits every generator.
file(CONFIGURE OUTPUT rpath.txt CONTENT "-rpath=$ORIGIN/@libraries@\n" @ONLY)
target_link_options(weir INTERFACE LINKER:@${CMAKE_CURRENT_BINARY_DIR}/rpath.txt)
install(TARGETS weir LIBRARY NAMELINK_SKIP)

if(TARGET weir-job)
    install(TARGETS weir-job LIBRARY NAMELINK_SKIP)
    get_property(modules GLOBAL PROPERTY WEIR_MODULES)
    foreach(module IN LISTS modules)
        install(TARGETS weir-module-${module} LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/weir)
    endforeach()
endif()
