weir_test(engine-faults ENGINE_ONLY)
foreach(call malloc calloc realloc aligned_alloc pthread_create read write fsync rename)
    target_link_options(test-engine-faults PRIVATE LINKER:--wrap=${call})
endforeach()
