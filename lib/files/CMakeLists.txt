weir_layer(files PACKAGES zlib libzstd libpcre2-8 libutf8proc libxxhash simdjson)
