# Has the linker send a target's requests to the system through requests.c.
function(weir_wrap_requests target)
    foreach(call malloc calloc realloc aligned_alloc pthread_create read write fsync rename
            reallocarray strdup asprintf vasprintf open pread link linkat renameat2 mkdir syncfs
            fread fwrite fflush)
        target_link_options(${target} PRIVATE LINKER:--wrap=${call})
    endforeach()
endfunction()

# Each module is linked again in that way. It takes the rest of weir from the test program.
# A program finds modules by its own place, so these and their test program have a tree of their own.
set(tree ${CMAKE_CURRENT_BINARY_DIR})
foreach(name http mariadb parquet postgres xlsx xml zip)
    if(TARGET weir-module-${name})
        add_library(failing-${name} MODULE $<TARGET_OBJECTS:weir-module-${name}>)
        get_target_property(libraries weir-module-${name} LINK_LIBRARIES)
        list(REMOVE_ITEM libraries weir-job)
        target_link_libraries(failing-${name} PRIVATE ${libraries})
        weir_wrap_requests(failing-${name})
        set_target_properties(failing-${name} PROPERTIES PREFIX "" OUTPUT_NAME ${name}
            LINKER_LANGUAGE C LIBRARY_OUTPUT_DIRECTORY ${tree}/bin/${WEIR_MODULE_FOLDER})
    endif()
endforeach()

# weir_sweep(NAME ...): like weir_test(), for jobs whose requests fail.
function(weir_sweep name)
    weir_test(${name} ${ARGN} SOURCES picture.c requests.c sweep.c ../engine/faults/faults.c
        PACKAGES sqlite3 NEEDS weir-command)
    if(TARGET test-${name})
        weir_wrap_requests(test-${name})
    endif()
endfunction()

weir_sweep(faults SOURCES gzip_ahead.c jobs.c)

# Starting the servers is slow, and the thread sanitizer has the jobs above.
if(WEIR_SANITIZE STREQUAL "thread")
    return()
endif()
set(sql ${PROJECT_SOURCE_DIR}/test/sql)
weir_sweep(faults-modules
    SOURCES modules.c ${sql}/database.c ${sql}/jobs.c ${sql}/servers.c
    NEEDS failing-http failing-mariadb failing-parquet failing-postgres failing-xlsx
        failing-xml failing-zip weir-module-parquet weir-module-xlsx weir-module-xml
    PACKAGES libpq libmariadb DEFINITIONS SERVERS_SCRIPT="${sql}/servers.sh")
if(TARGET test-faults-modules)
    set_target_properties(test-faults-modules PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${tree}/bin)
endif()
