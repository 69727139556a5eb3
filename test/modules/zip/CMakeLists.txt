weir_test(zip NEEDS weir-command weir-module-zip weir-module-xlsx weir-module-parquet)
