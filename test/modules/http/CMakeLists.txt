weir_test(http NEEDS weir-command weir-module-http)
