weir_test(xlsx PACKAGES libzip NEEDS weir-command weir-module-xlsx)
