weir_layer(files PACKAGES zlib libzstd libutf8proc libxxhash simdjson)
