weir_module(http PACKAGES libcurl libxxhash)
