# The functions that each folder's CMakeLists.txt calls. All of them take:
#
#   SOURCES file...      default: every .c and .cpp file in the folder
#   PACKAGES name...     pkg-config names
#   LIBRARIES name...    libraries that have no pkg-config file, or CMake targets
#   DEFINITIONS name...  preprocessor definitions

set(WEIR_COMMON_ARGUMENTS SOURCES PACKAGES LIBRARIES DEFINITIONS)

# Adds each folder that matches a pattern and has a CMakeLists.txt.
function(weir_add_folders)
    foreach(pattern IN LISTS ARGN)
        file(GLOB lists CONFIGURE_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/${pattern}/CMakeLists.txt)
        foreach(list IN LISTS lists)
            cmake_path(GET list PARENT_PATH folder)
            add_subdirectory(${folder})
        endforeach()
    endforeach()
endfunction()

# Parses a caller's arguments into arg_*, and sets `missing` to the packages that are not there.
macro(weir_parse_arguments flags values lists)
    cmake_parse_arguments(arg "${flags}" "${values}" "${WEIR_COMMON_ARGUMENTS};${lists}" ${ARGN})
    if(NOT arg_SOURCES)
        file(GLOB arg_SOURCES CONFIGURE_DEPENDS *.c *.cpp)
    endif()
    set(missing "")
    foreach(package IN LISTS arg_PACKAGES)
        weir_find_library(${package})
    endforeach()
endmacro()

# Applies what weir_parse_arguments() found to a target.
function(weir_apply_arguments target)
    if(missing)
        list(JOIN missing ", " missing)
        message(FATAL_ERROR "${target} needs these libraries, which are missing or too old: "
            "${missing}. tools/packages.txt names their Debian packages.")
    endif()
    list(TRANSFORM arg_PACKAGES PREPEND PkgConfig::weir_)
    target_sources(${target} PRIVATE ${arg_SOURCES})
    target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/include)
    target_compile_definitions(${target} PRIVATE ${arg_DEFINITIONS})
    target_link_libraries(${target} PRIVATE ${arg_PACKAGES} ${arg_LIBRARIES} Threads::Threads m)
endfunction()

# weir_layer(NAME ...): one folder of lib/, compiled once for the static and the shared library.
function(weir_layer name)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c *.cpp)
    weir_parse_arguments("" "" "" ${ARGN} SOURCES ${sources})
    set(target weir-layer-${name})
    add_library(${target} OBJECT)
    weir_apply_arguments(${target})
    target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/lib)
    target_compile_definitions(${target} PRIVATE
        WEIR_BUILD_VERSION="${PROJECT_VERSION}" WEIR_MODULE_FOLDER="${WEIR_MODULE_FOLDER}")
    target_compile_options(${target} PRIVATE ${WEIR_LTO_FLAGS})
    set_target_properties(${target} PROPERTIES
        WEIR_PACKAGES "${arg_PACKAGES}" WEIR_LIBRARIES "${arg_LIBRARIES}")
endfunction()

# A static library is one object, so a program has all of it or none: a module that found only part
# would take the rest from the shared library, which has its own state. The sections for link-time
# optimisation go, as only the compiler that wrote them can read them.
function(weir_merge_objects output)
    add_custom_command(OUTPUT ${output} DEPENDS ${ARGN} VERBATIM COMMAND_EXPAND_LISTS
        COMMAND ${CMAKE_LINKER} -r -o ${output} ${ARGN}
        COMMAND ${CMAKE_OBJCOPY} -R .gnu.lto_* -R .gnu.debuglto_* ${output})
endfunction()

# weir_library(NAME ALIAS name LAYERS layer... [USES library] [LOADS_MODULES]): joins layers into the
# targets NAME and NAME-static, known to other projects as weir::ALIAS and weir::ALIAS-static.
function(weir_library name)
    cmake_parse_arguments(arg "LOADS_MODULES" "ALIAS;USES" "LAYERS" ${ARGN})
    set(layers "")
    set(objects "")
    set(packages "")
    set(libraries m)
    foreach(layer IN LISTS arg_LAYERS)
        if(TARGET weir-layer-${layer})
            list(APPEND layers weir-layer-${layer})
            list(APPEND objects $<TARGET_OBJECTS:weir-layer-${layer}>)
            get_target_property(layer_packages weir-layer-${layer} WEIR_PACKAGES)
            get_target_property(layer_libraries weir-layer-${layer} WEIR_LIBRARIES)
            list(APPEND packages ${layer_packages})
            list(APPEND libraries ${layer_libraries})
            get_target_property(layer_sources weir-layer-${layer} SOURCES)
            if(layer_sources MATCHES "\\.cpp")
                list(APPEND libraries stdc++)
            endif()
        endif()
    endforeach()
    if(NOT objects)
        return()
    endif()
    list(REMOVE_DUPLICATES packages)
    list(REMOVE_DUPLICATES libraries)
    set(link_flags ${libraries})
    list(TRANSFORM link_flags PREPEND -l)
    foreach(package IN LISTS packages)
        get_target_property(package_libraries PkgConfig::weir_${package} INTERFACE_LINK_LIBRARIES)
        list(APPEND libraries ${package_libraries})
        list(APPEND link_flags ${weir_${package}_LDFLAGS})
    endforeach()

    add_library(${name} SHARED ${objects})
    weir_merge_objects(${name}.o ${objects})
    add_library(${name}-static STATIC ${name}.o)
    set_target_properties(${name}-static PROPERTIES LINKER_LANGUAGE C)
    add_dependencies(${name}-static ${layers})
    foreach(kind "" -static)
        set_target_properties(${name}${kind} PROPERTIES
            OUTPUT_NAME ${name} EXPORT_NAME ${arg_ALIAS}${kind})
        target_include_directories(${name}${kind} INTERFACE
            $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
            $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
        target_link_libraries(${name}${kind} PUBLIC Threads::Threads PRIVATE ${libraries})
        if(TARGET "${arg_USES}")
            target_link_libraries(${name}${kind} PUBLIC ${arg_USES}${kind})
        endif()
    endforeach()

    add_library(weir::${arg_ALIAS}-static ALIAS ${name}-static)
    add_library(weir::${arg_ALIAS} ALIAS ${name}${WEIR_DEFAULT_KIND})

    if(arg_LOADS_MODULES)
        # A module must call the program's copy of a static library.
        target_link_options(${name}-static INTERFACE -rdynamic)
        list(APPEND link_flags -rdynamic)
    endif()
    set_target_properties(${name}-static PROPERTIES WEIR_LINK_FLAGS "${link_flags}")

    set(exports ${PROJECT_SOURCE_DIR}/cmake/exports.map)
    target_link_options(${name} PRIVATE ${WEIR_LTO_FLAGS} LINKER:--version-script=${exports})
    set_target_properties(${name} PROPERTIES LINK_DEPENDS ${exports} INSTALL_RPATH $ORIGIN
        VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
endfunction()

# Links a target to whichever of weir's libraries are being built; `kind` is "" or "-static".
function(weir_link target kind)
    if(TARGET weir-job AND NOT arg_ENGINE_ONLY)
        target_link_libraries(${target} PRIVATE weir-job${kind})
    elseif(TARGET weir)
        target_link_libraries(${target} PRIVATE weir${kind})
    endif()
endfunction()

# weir_module(NAME ...): NAME.so in the module folder, if its packages are there.
function(weir_module name)
    weir_parse_arguments("" "" "" ${ARGN})
    if(missing OR NOT arg_SOURCES)
        message(STATUS "Leaving out the ${name} module, for want of: ${missing}")
        return()
    endif()
    set(target weir-module-${name})
    add_library(${target} MODULE)
    weir_apply_arguments(${target})
    weir_link(${target} "")
    target_link_options(${target} PRIVATE
        LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map)
    set_target_properties(${target} PROPERTIES PREFIX "" OUTPUT_NAME ${name}
        LIBRARY_OUTPUT_DIRECTORY ${WEIR_MODULE_OUTPUT_DIRECTORY} INSTALL_RPATH $ORIGIN/..)
    set_property(GLOBAL APPEND PROPERTY WEIR_MODULES ${name})
endfunction()

# weir_program(NAME [ENGINE_ONLY] [OPTIONAL] ...): bin/NAME, a client of the shared libraries.
# An OPTIONAL program is left out when one of its packages is missing.
function(weir_program name)
    weir_parse_arguments("ENGINE_ONLY;OPTIONAL" "" "" ${ARGN})
    if(NOT arg_SOURCES OR (missing AND arg_OPTIONAL) OR NOT (WEIR_JOB OR arg_ENGINE_ONLY))
        return()
    endif()
    add_executable(${name})
    weir_apply_arguments(${name})
    weir_link(${name} "")
endfunction()

# weir_command(...): bin/weir, as the target weir-command.
function(weir_command)
    weir_program(weir-command ${ARGN} DEFINITIONS WEIR_BUILD_VERSION="${PROJECT_VERSION}")
    if(TARGET weir-command)
        file(RELATIVE_PATH libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
        set_target_properties(weir-command PROPERTIES
            OUTPUT_NAME weir INSTALL_RPATH $ORIGIN/${libraries})
    endif()
endfunction()

# weir_bench(NAME [ENGINE_ONLY] ...): bin/bench-NAME, if its packages are there.
function(weir_bench name)
    weir_program(bench-${name} OPTIONAL ${ARGN})
endfunction()

# weir_example(NAME [ENGINE_ONLY] ...): bin/example-NAME, from NAME.c.
function(weir_example name)
    weir_program(example-${name} SOURCES ${name}.c ${ARGN})
endfunction()
