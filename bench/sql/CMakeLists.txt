weir_bench(round-trips ENGINE_ONLY PACKAGES libpq)
