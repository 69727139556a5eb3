weir_module(mariadb PACKAGES libmariadb)
