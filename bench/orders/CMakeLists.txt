weir_bench(orders ENGINE_ONLY)
