# weir's own contestants for gzip, sessions and the server are the programs in examples/.
set(examples ${PROJECT_SOURCE_DIR}/examples)

weir_bench(inputs ENGINE_ONLY SOURCES inputs.c)
weir_bench(clients ENGINE_ONLY SOURCES clients.c)
weir_bench(trickle ENGINE_ONLY SOURCES trickle.c)
weir_bench(words ENGINE_ONLY SOURCES words.c word_table.c)
weir_bench(words-peers ENGINE_ONLY SOURCES words_peers.cpp word_table.c PACKAGES tbb)
weir_bench(gzip-peers ENGINE_ONLY SOURCES gzip_peers.cpp PACKAGES tbb zlib)
weir_bench(sessions-peers ENGINE_ONLY SOURCES sessions_peers.cpp ${examples}/access_log.c
    PACKAGES tbb)
weir_bench(server-peers ENGINE_ONLY SOURCES server_peers.cpp ${examples}/factors.c PACKAGES tbb)
