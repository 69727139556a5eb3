weir_test(http NEEDS weir-command weir-module-http weir-module-zip weir-module-xlsx weir-module-parquet)
