weir_example(first ENGINE_ONLY)
weir_example(crawler ENGINE_ONLY)
weir_example(bulk_load ENGINE_ONLY)
weir_example(job)
