if(NOT TARGET weir-job)
    return()
endif()

# Users' modules, in a folder that only WEIR_MODULE_PATH leads to.
foreach(source ${PROJECT_SOURCE_DIR}/examples/mask.c ${PROJECT_SOURCE_DIR}/examples/percent.c
        modules/stale.c)
    cmake_path(GET source STEM name)
    add_library(job-module-${name} MODULE ${source})
    target_link_libraries(job-module-${name} PRIVATE weir-job)
    set_target_properties(job-module-${name} PROPERTIES PREFIX "" OUTPUT_NAME ${name}
        LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/modules)
endforeach()

weir_test(job NEEDS weir-command job-module-mask job-module-stale
    DEFINITIONS USER_MODULE_FOLDER="${CMAKE_CURRENT_BINARY_DIR}/modules")
