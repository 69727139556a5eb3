weir_test(faults NEEDS weir-command PACKAGES sqlite3)
if(TARGET test-faults)
    target_sources(test-faults PRIVATE ../engine/faults/faults.c)
    foreach(call malloc calloc realloc aligned_alloc pthread_create read write fsync rename
            reallocarray strdup vasprintf open pread link linkat renameat2 mkdir syncfs
            fread fwrite fflush)
        target_link_options(test-faults PRIVATE LINKER:--wrap=${call})
    endforeach()
endif()
