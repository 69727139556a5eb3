weir_layer(record LIBRARIES ${CMAKE_DL_LIBS})
