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

# Tracing comparisons helps to find keywords. CSV has none, and it would take most of the time.
set_source_files_properties(csv_vector.c ${PROJECT_SOURCE_DIR}/lib/files/csv/vector.c
    DIRECTORY . ${PROJECT_SOURCE_DIR}/lib/files
    PROPERTIES COMPILE_OPTIONS -fno-sanitize-coverage=trace-cmp)

# LuaJIT seeds its hashes at random, so paths through this layer would make each run a different one.
target_compile_options(weir-layer-script PRIVATE -fno-sanitize=fuzzer-no-link)

add_custom_target(fuzzers)
foreach(harness IN LISTS harnesses)
    cmake_path(GET harness STEM name)
    add_executable(fuzz-${name} ${harness})
    target_include_directories(fuzz-${name} PRIVATE ${PROJECT_SOURCE_DIR}/lib)
    target_link_libraries(fuzz-${name} PRIVATE weir-job-static)
    target_link_options(fuzz-${name} PRIVATE -fsanitize=fuzzer)
    add_dependencies(fuzzers fuzz-${name})
endforeach()

# This harness holds the module that it tries.
get_target_property(libraries weir-module-parquet LINK_LIBRARIES)
list(REMOVE_ITEM libraries weir-job)
target_link_libraries(fuzz-parquet PRIVATE $<TARGET_OBJECTS:weir-module-parquet> ${libraries})
target_compile_definitions(weir-module-parquet PRIVATE FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION)
