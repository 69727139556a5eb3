weir_layer(files PACKAGES zlib libzstd liblzma libutf8proc libxxhash simdjson LIBRARIES bz2)
