weir_test(sql NEEDS weir-command weir-module-postgres weir-module-mariadb weir-module-parquet
    PARTS values "against_insert|declared|dry_run|manners|reach|round_trips|tls|upserts"
        copies "copy_pairs|copy_safety|copy_schemas"
        increments "cursors|increments|increments_under_load|table_options"
        commits "kills|resume|retry|sharing|waits"
        reruns "nights|progress_table|reruns"
    PACKAGES sqlite3 libpq libmariadb
    DEFINITIONS SERVERS_SCRIPT="${CMAKE_CURRENT_SOURCE_DIR}/servers.sh")
