weir_layer(engine PACKAGES ck)
