# Open MPI is not built with the sanitizers, which report its own leaks and threads. test/ranks looks
# for both in everything above the transport.
find_program(WEIR_MPIRUN NAMES mpirun.openmpi mpirun)
if(WEIR_SANITIZE STREQUAL "thread" OR NOT WEIR_MPIRUN OR NOT TARGET weir-module-mpi)
    return()
endif()

execute_process(COMMAND ${WEIR_MPIRUN} --version OUTPUT_VARIABLE banner ERROR_QUIET)
set(mpirun_major 0)
if(banner MATCHES "([0-9]+)\\.[0-9]")
    set(mpirun_major ${CMAKE_MATCH_1})
endif()

set(sql ${PROJECT_SOURCE_DIR}/test/sql)
weir_test(mpi NEEDS weir-command weir-module-mpi weir-module-postgres weir-module-mariadb
    weir-module-xml
    SOURCES files.c launcher.c tables.c ${sql}/database.c ${sql}/jobs.c ${sql}/servers.c
    PACKAGES sqlite3 libpq libmariadb
    DEFINITIONS SERVERS_SCRIPT="${sql}/servers.sh" MPIRUN="${WEIR_MPIRUN}"
    MPIRUN_MAJOR=${mpirun_major})
if(TEST mpi)
    set_tests_properties(mpi PROPERTIES ENVIRONMENT ASAN_OPTIONS=detect_leaks=0)
endif()
