weir_test(tools NEEDS weir-command)
