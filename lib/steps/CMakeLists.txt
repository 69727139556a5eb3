weir_layer(steps PACKAGES libxxhash)
