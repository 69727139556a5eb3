weir_layer(options LIBRARIES ${CMAKE_DL_LIBS})
