weir_layer(job PACKAGES yaml-0.1 libxxhash)
