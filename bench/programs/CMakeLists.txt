weir_bench(inputs ENGINE_ONLY SOURCES inputs.c)
weir_bench(trickle ENGINE_ONLY SOURCES trickle.c)
weir_bench(words ENGINE_ONLY SOURCES words.c word_table.c)
weir_bench(words-peers ENGINE_ONLY SOURCES words_peers.cpp word_table.c PACKAGES tbb)
