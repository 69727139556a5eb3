# Hand-made files get their footers from the module's own Thrift writer.
file(GLOB sources CONFIGURE_DEPENDS *.c)
weir_test(parquet SOURCES ${sources} ../../ranks/ranks.c
    ${PROJECT_SOURCE_DIR}/lib/modules/parquet/format/thrift.c
    NEEDS weir-command weir-module-parquet)

if(TARGET test-parquet AND NOT WEIR_SANITIZE STREQUAL "thread")
    add_test(NAME parquet-peers COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/peers.py
        $<TARGET_FILE:weir-command> ${PROJECT_SOURCE_DIR}/../shared/data/parquet-testing)
    set_tests_properties(parquet-peers PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600)
endif()
