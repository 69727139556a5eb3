weir_layer(record PACKAGES libxxhash gmp libpcre2-8 libutf8proc simdjson LIBRARIES ${CMAKE_DL_LIBS})
