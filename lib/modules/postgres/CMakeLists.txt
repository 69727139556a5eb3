weir_module(postgres PACKAGES libpq)
