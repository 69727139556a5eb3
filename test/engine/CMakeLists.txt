weir_test(engine ENGINE_ONLY PACKAGES ck)
add_subdirectory(faults)
add_subdirectory(stress)
add_subdirectory(interleaved)

find_program(WEIR_SPIN spin)
if(WEIR_SPIN AND NOT WEIR_SANITIZE AND NOT CMAKE_CROSSCOMPILING)
    add_test(NAME engine-models COMMAND ${PROJECT_SOURCE_DIR}/lib/engine/models/check.sh)
endif()
