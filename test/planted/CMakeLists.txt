# Not among the tests: tools/test.sh runs these one by one and wants each to fail.
add_executable(planted-bugs bugs.c)
target_link_libraries(planted-bugs PRIVATE weir-test-support Threads::Threads)
