# How weir's own code is compiled. Nothing here reaches a project that includes weir.

set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)

add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra -Wconversion
    -ftls-model=initial-exec -fno-semantic-interposition -fno-plt)
add_link_options(LINKER:--as-needed)

if(WEIR_WERROR)
    add_compile_options(-Werror)
endif()

# Clang warns where it does not follow a hint to unroll a loop, which is no fault in the code.
add_compile_options($<$<COMPILE_LANG_AND_ID:C,Clang>:-Wno-pass-failed>)

if(WEIR_SANITIZE)
    add_compile_options(-fsanitize=${WEIR_SANITIZE} -fno-sanitize-recover=all
        -fno-omit-frame-pointer)
    # This one needs the sanitizers' C++ half, which Clang leaves out of a C program.
    add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-fno-sanitize=vptr>)
    # A module brings the shared library into a static program, and with it a second of each global.
    if(CMAKE_C_COMPILER_ID STREQUAL "Clang" AND WEIR_SANITIZE MATCHES address)
        add_compile_options(-fsanitize-address-use-odr-indicator)
    endif()
    add_link_options(-fsanitize=${WEIR_SANITIZE})
endif()

# Clang's own counters follow the source, whatever the optimiser and the sanitizers make of it.
if(WEIR_COVERAGE AND CMAKE_C_COMPILER_ID STREQUAL "Clang")
    add_compile_options(-fprofile-instr-generate -fcoverage-mapping -fprofile-update=atomic)
    add_link_options(-fprofile-instr-generate)
elseif(WEIR_COVERAGE)
    add_compile_options(--coverage -fprofile-update=atomic)
    add_link_options(--coverage)
endif()

# Fat objects hold machine code too, so one compile serves the shared and the static library.
set(WEIR_LTO_FLAGS "")
if(WEIR_LTO AND CMAKE_BUILD_TYPE STREQUAL "Release" AND CMAKE_C_COMPILER_ID STREQUAL "GNU"
        AND NOT WEIR_SANITIZE AND NOT WEIR_COVERAGE)
    set(WEIR_LTO_FLAGS -flto=auto -ffat-lto-objects)
endif()
