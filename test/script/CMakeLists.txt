weir_test(script NEEDS weir-command)
