# Each NAME.c is a libFuzzer harness, bin/fuzz-NAME, with its first inputs in seeds/NAME.
# `tools/test.sh fuzz` builds and runs them all.

if(NOT TARGET weir-job-static)
    return()
endif()
file(GLOB harnesses CONFIGURE_DEPENDS *.c)

# Other builds compile them too, so that they keep up with the code and the linter sees them.
if(NOT WEIR_SANITIZE MATCHES "fuzzer-no-link")
    add_library(fuzzers OBJECT ${harnesses})
    target_include_directories(fuzzers PRIVATE ${PROJECT_SOURCE_DIR}/lib ${PROJECT_SOURCE_DIR}/include)
    return()
endif()

add_custom_target(fuzzers)
foreach(harness IN LISTS harnesses)
    cmake_path(GET harness STEM name)
    add_executable(fuzz-${name} ${harness})
    target_include_directories(fuzz-${name} PRIVATE ${PROJECT_SOURCE_DIR}/lib)
    target_link_libraries(fuzz-${name} PRIVATE weir-job-static)
    target_link_options(fuzz-${name} PRIVATE -fsanitize=fuzzer)
    # The checks that clang adds to the JSON parser need the sanitizers' C++ half.
    set_target_properties(fuzz-${name} PROPERTIES LINKER_LANGUAGE CXX)
    add_dependencies(fuzzers fuzz-${name})
endforeach()
