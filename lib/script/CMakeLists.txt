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
