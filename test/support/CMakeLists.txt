set(command ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/weir)
set(definitions "")
if(WEIR_SANITIZE STREQUAL "thread")
    list(APPEND definitions TEST_THREAD_SANITIZER)
endif()
if(CMAKE_CROSSCOMPILING_EMULATOR)
    list(JOIN CMAKE_CROSSCOMPILING_EMULATOR "\",\"" words)
    list(APPEND definitions TEST_EMULATOR="${words}")
    list(JOIN CMAKE_CROSSCOMPILING_EMULATOR "' '" words)
    file(GENERATE OUTPUT weir CONTENT "#!/bin/sh\nexec '${words}' '${command}' \"$@\"\n"
        FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
    set(command ${CMAKE_CURRENT_BINARY_DIR}/weir)
endif()

weir_parse_arguments("" "" "" PACKAGES criterion DEFINITIONS ${definitions}
    TEST_COMMAND="${command}"
    TEST_MODULE_FOLDER="${WEIR_MODULE_OUTPUT_DIRECTORY}"
    TEST_SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")
add_library(weir-test-support OBJECT)
weir_apply_arguments(weir-test-support)
target_include_directories(weir-test-support PUBLIC ${PROJECT_SOURCE_DIR}/test)
target_link_libraries(weir-test-support PUBLIC PkgConfig::weir_criterion)
