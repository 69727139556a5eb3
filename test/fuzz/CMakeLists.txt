# Each NAME.c is a libFuzzer harness, bin/fuzz-NAME, with its first inputs in seeds/NAME.
# `tools/test.sh fuzz` builds and runs them all.

if(NOT WEIR_SANITIZE MATCHES "fuzzer-no-link" OR NOT TARGET weir-job-static)
    return()
endif()

add_custom_target(fuzzers)
file(GLOB harnesses CONFIGURE_DEPENDS *.c)
foreach(harness IN LISTS harnesses)
    cmake_path(GET harness STEM name)
    add_executable(fuzz-${name} ${harness})
    target_include_directories(fuzz-${name} PRIVATE ${PROJECT_SOURCE_DIR}/lib)
    target_link_libraries(fuzz-${name} PRIVATE weir-job-static)
    target_link_options(fuzz-${name} PRIVATE -fsanitize=fuzzer)
    add_dependencies(fuzzers fuzz-${name})
endforeach()
