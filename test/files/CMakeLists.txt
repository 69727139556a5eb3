weir_test(files NEEDS weir-command)
