weir_layer(steps PACKAGES libpcre2-8 libxxhash)
