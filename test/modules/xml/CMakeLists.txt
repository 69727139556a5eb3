weir_test(xml NEEDS weir-command weir-module-xml)
