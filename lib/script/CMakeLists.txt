weir_layer(script PACKAGES luajit libutf8proc nettle)

# Each file of lua/ becomes a row of the table in state.c.
file(GLOB_RECURSE modules CONFIGURE_DEPENDS lua/*.lua)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${modules})
set(rows "")
foreach(module IN LISTS modules)
    string(REGEX REPLACE "^.*/lua/(.*)\\.lua$" "\\1" name ${module})
    file(READ ${module} bytes HEX)
    string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
    string(APPEND rows "{\"${name}\", \"${bytes}\"},\n")
endforeach()
file(CONFIGURE OUTPUT modules.inc CONTENT "${rows}" @ONLY)
target_include_directories(weir-layer-script PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

# Parsing them would take most of the time that a state needs to start, so they are compiled here.
if(CMAKE_CROSSCOMPILING)
    string(REGEX REPLACE "[^;]+;?" "BYTECODE(\"\"),\n" rows "${modules}")
    file(CONFIGURE OUTPUT bytecode.inc CONTENT "${rows}" @ONLY)
else()
    add_executable(weir-compile-lua ${PROJECT_SOURCE_DIR}/tools/compile_lua.c)
    target_include_directories(weir-compile-lua PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
    target_link_libraries(weir-compile-lua PRIVATE PkgConfig::weir_luajit)
    set_target_properties(weir-compile-lua PROPERTIES
        RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
    add_custom_command(OUTPUT bytecode.inc COMMAND weir-compile-lua bytecode.inc
        DEPENDS weir-compile-lua VERBATIM)
    target_sources(weir-layer-script PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/bytecode.inc)
endif()
