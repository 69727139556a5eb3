weir_layer(files PACKAGES zlib libisal libzstd liblzma libutf8proc libxxhash simdjson LIBRARIES bz2)
