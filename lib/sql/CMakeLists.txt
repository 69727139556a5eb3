weir_layer(sql PACKAGES sqlite3 libxxhash)
