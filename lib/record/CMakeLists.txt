file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c *.cpp)
weir_layer(record SOURCES ${sources}
    PACKAGES libxxhash gmp libpcre2-8 libutf8proc simdjson LIBRARIES ${CMAKE_DL_LIBS})
