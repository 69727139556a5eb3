# The engine's sources are compiled again here, with a pause before each atomic operation.
file(GLOB engine_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/lib/engine/*.c)
weir_parse_arguments("" "" "" SOURCES ${engine_sources} PACKAGES ck)
add_library(weir-shaken OBJECT)
weir_apply_arguments(weir-shaken)
target_compile_options(weir-shaken PRIVATE -include ${CMAKE_CURRENT_SOURCE_DIR}/shake.h)

weir_parse_arguments("" "" "" PACKAGES ck LIBRARIES weir-shaken)
add_executable(stress-engine)
weir_apply_arguments(stress-engine)

add_test(NAME engine-pipelines COMMAND stress-engine pipelines 150)
add_test(NAME engine-chains COMMAND stress-engine chains 6)
set_tests_properties(engine-pipelines engine-chains PROPERTIES TIMEOUT 600)
