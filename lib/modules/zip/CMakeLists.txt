weir_module(zip PACKAGES libzip)
