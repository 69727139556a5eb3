weir_test(flow)
