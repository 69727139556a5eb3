weir_layer(record PACKAGES libxxhash gmp libutf8proc simdjson LIBRARIES ${CMAKE_DL_LIBS})
