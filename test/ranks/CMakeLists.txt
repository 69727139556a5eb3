weir_test(ranks)
