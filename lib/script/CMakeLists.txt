weir_layer(script PACKAGES luajit libutf8proc nettle)

# Parsing the files of lua/ would take most of the time that a state needs to start. So the build
# compiles each into a row of the table in state.c. A cross build runs the compiler in its emulator.
add_executable(weir-compile-lua ${PROJECT_SOURCE_DIR}/tools/compile_lua.c)
target_link_libraries(weir-compile-lua PRIVATE PkgConfig::weir_luajit)
set_target_properties(weir-compile-lua PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
# The thread sanitizer can fail to start where addresses are random, as they are during a build.
target_compile_options(weir-compile-lua PRIVATE -fno-sanitize=all)
target_link_options(weir-compile-lua PRIVATE -fno-sanitize=all)

set(folder ${CMAKE_CURRENT_SOURCE_DIR}/lua)
set(table ${CMAKE_CURRENT_BINARY_DIR}/bytecode.inc)
file(GLOB_RECURSE modules CONFIGURE_DEPENDS RELATIVE ${folder} lua/*.lua)
list(TRANSFORM modules PREPEND ${folder}/ OUTPUT_VARIABLE files)
add_custom_command(OUTPUT ${table} COMMAND weir-compile-lua ${table} ${modules}
    WORKING_DIRECTORY ${folder} DEPENDS weir-compile-lua ${files} VERBATIM)
add_custom_target(weir-lua-bytecode DEPENDS ${table})
add_dependencies(weir-layer-script weir-lua-bytecode)
target_include_directories(weir-layer-script PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
