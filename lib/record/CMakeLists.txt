weir_layer(record PACKAGES libxxhash libutf8proc)
