weir_parse_arguments("" "" "" PACKAGES criterion DEFINITIONS
    TEST_COMMAND="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/weir"
    TEST_MODULE_FOLDER="${WEIR_MODULE_OUTPUT_DIRECTORY}"
    TEST_SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")
add_library(weir-test-support OBJECT)
weir_apply_arguments(weir-test-support)
target_include_directories(weir-test-support PUBLIC ${PROJECT_SOURCE_DIR}/test)
target_link_libraries(weir-test-support PUBLIC PkgConfig::weir_criterion)
if(WEIR_SANITIZE STREQUAL "thread")
    target_compile_definitions(weir-test-support PRIVATE TEST_THREAD_SANITIZER)
endif()
