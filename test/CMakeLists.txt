# weir_test(NAME [ENGINE_ONLY] [NEEDS target...] [PARTS letters...] ...): bin/test-NAME, a Criterion
# program that sees the libraries' internals. NEEDS names what it runs or loads, such as weir-command
# or weir-module-xml; the test is left out if one of them is. PARTS divides a long program by the
# first letters of its suites, which must cover a to z. The parts start first, and run side by side.
function(weir_test name)
    weir_parse_arguments("ENGINE_ONLY" "" "NEEDS;PARTS" ${ARGN})
    if(NOT arg_SOURCES OR NOT (WEIR_JOB OR arg_ENGINE_ONLY))
        return()
    endif()
    foreach(needed IN LISTS arg_NEEDS)
        if(NOT TARGET ${needed})
            message(STATUS "Leaving out test-${name}, for want of ${needed}")
            return()
        endif()
    endforeach()

    set(target test-${name})
    add_executable(${target})
    weir_apply_arguments(${target})
    weir_link(${target} -static)
    target_link_libraries(${target} PRIVATE weir-test-support)
    target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/lib)
    if(arg_NEEDS)
        add_dependencies(${target} ${arg_NEEDS})
    endif()
    # Criterion's timeouts are only dependable with one test at a time.
    if(arg_PARTS)
        foreach(letters IN LISTS arg_PARTS)
            add_test(NAME ${name}-${letters} COMMAND ${target} --jobs 1 --filter "[${letters}]*")
            set_tests_properties(${name}-${letters} PROPERTIES TIMEOUT 600 COST 1000)
        endforeach()
    else()
        add_test(NAME ${name} COMMAND ${target} --jobs 1)
        set_tests_properties(${name} PROPERTIES TIMEOUT 600)
    endif()
endfunction()

weir_add_folders(* modules/*)
