# The consumer is a project of its own. Naming its files here gives the linter their flags.
add_library(weir-consumer OBJECT EXCLUDE_FROM_ALL consumer/engine.c consumer/job.c
    consumer/sanitized.c)
target_include_directories(weir-consumer PRIVATE ${PROJECT_SOURCE_DIR}/include)
