weir_bench(values)
