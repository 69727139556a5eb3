weir_layer(sorter)
