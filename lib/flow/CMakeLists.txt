weir_layer(flow PACKAGES libxxhash)
