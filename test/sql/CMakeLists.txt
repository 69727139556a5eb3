weir_test(sql PARTS a-q r s-z NEEDS weir-command weir-module-postgres weir-module-mariadb weir-module-parquet
    PACKAGES sqlite3 libpq libmariadb
    DEFINITIONS SERVERS_SCRIPT="${CMAKE_CURRENT_SOURCE_DIR}/servers.sh")
