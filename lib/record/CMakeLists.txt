weir_layer(record PACKAGES gmp libutf8proc simdjson LIBRARIES ${CMAKE_DL_LIBS})
