# Each NAME.c is a libFuzzer harness, bin/fuzz-NAME, with its first inputs in seeds/NAME:
#
#   CC=clang CXX=clang++ cmake --preset dev -B build-fuzz \
#       -DWEIR_SANITIZE=fuzzer-no-link,address,undefined
#   ninja -C build-fuzz fuzz-NAME
#   build-fuzz/bin/fuzz-NAME -max_total_time=600 "$(mktemp -d)" test/fuzz/seeds/NAME

if(NOT WEIR_SANITIZE MATCHES "fuzzer-no-link" OR NOT TARGET weir-job-static)
    return()
endif()

file(GLOB harnesses CONFIGURE_DEPENDS *.c)
foreach(harness IN LISTS harnesses)
    cmake_path(GET harness STEM name)
    add_executable(fuzz-${name} ${harness})
    target_include_directories(fuzz-${name} PRIVATE ${PROJECT_SOURCE_DIR}/lib)
    target_link_libraries(fuzz-${name} PRIVATE weir-job-static)
    target_link_options(fuzz-${name} PRIVATE -fsanitize=fuzzer)
endforeach()
