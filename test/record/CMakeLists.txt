weir_test(record)
