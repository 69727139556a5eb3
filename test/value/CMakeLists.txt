weir_test(value)
