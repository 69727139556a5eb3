weir_test(steps NEEDS weir-command)
