weir_layer(value PACKAGES libxxhash gmp libpcre2-8 libutf8proc simdjson)
