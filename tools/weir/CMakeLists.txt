weir_command()

# The command writes its own manual pages, completions and schema from the option tables. Those of
# modules are among them, so the modules are built first.
if(NOT TARGET weir-command OR CMAKE_CROSSCOMPILING)
    return()
endif()
get_property(modules GLOBAL PROPERTY WEIR_MODULES)
list(TRANSFORM modules PREPEND weir-module-)

function(weir_generate format name folder)
    set(path ${CMAKE_CURRENT_BINARY_DIR}/generated/${name})
    add_custom_command(OUTPUT ${path} DEPENDS weir-command ${modules} VERBATIM
        COMMAND ${CMAKE_COMMAND} -E env --unset=WEIR_MODULE_PATH
            $<TARGET_FILE:weir-command> help --format ${format} --output ${path})
    install(FILES ${path} DESTINATION ${folder} COMPONENT runtime)
    set(generated ${generated} ${path} PARENT_SCOPE)
endfunction()

weir_generate(man weir.1 ${CMAKE_INSTALL_MANDIR}/man1)
weir_generate(job-man weir-job.5 ${CMAKE_INSTALL_MANDIR}/man5)
weir_generate(bash weir ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
weir_generate(zsh _weir ${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions)
weir_generate(schema job.schema.json ${CMAKE_INSTALL_DATADIR}/weir)
add_custom_target(weir-manuals ALL DEPENDS ${generated})
