# Finding the libraries that weir uses, and the least version of each. The names and versions are
# those that pkg-config gives, and docs/install.md lists the same.

set(WEIR_LEAST_VERSIONS
    ck 0.7.1
    expat 2.2.10
    gmp 6.2.1
    libbrotlidec 1.0.9
    libbrotlienc 1.0.9
    libcurl 7.74
    libexslt 0.8.20
    libisal 2.30
    liblz4 1.9.3
    liblzma 5.2.5
    libmariadb 3.1.22
    libpcre2-8 10.36
    libpq 14
    libutf8proc 2.3.2
    libxml-2.0 2.9.10
    libxslt 1.1.34
    libxxhash 0.8
    libzip 1.7.3
    libzstd 1.4.8
    luajit 2.1
    nettle 3.7.3
    ompi-c 4.1
    simdjson 1.0
    snappy 1.1.8
    sqlite3 3.37
    yaml-0.1 0.2.2
    zlib 1.2.11)

# Before version 3, simdjson came with a CMake package but no pkg-config file. This gives it the
# target and the variables that pkg_check_modules() would.
function(weir_find_simdjson least)
    find_package(simdjson CONFIG QUIET)
    if(NOT simdjson_FOUND OR simdjson_VERSION VERSION_LESS least)
        return()
    endif()
    if(NOT TARGET PkgConfig::weir_simdjson)
        get_target_property(file simdjson::simdjson LOCATION)
        get_target_property(headers simdjson::simdjson INTERFACE_INCLUDE_DIRECTORIES)
        add_library(PkgConfig::weir_simdjson INTERFACE IMPORTED GLOBAL)
        set_target_properties(PkgConfig::weir_simdjson PROPERTIES
            INTERFACE_LINK_LIBRARIES ${file} INTERFACE_INCLUDE_DIRECTORIES "${headers}")
    endif()
    set(weir_simdjson_LDFLAGS -lsimdjson CACHE INTERNAL "")
    set(weir_simdjson_FOUND 1 CACHE INTERNAL "")
endfunction()

# Makes the target PkgConfig::weir_PACKAGE, or else appends what is needed to the caller's `missing`.
function(weir_find_library package)
    set(least 0)
    set(needed ${package})
    list(FIND WEIR_LEAST_VERSIONS ${package} index)
    if(index GREATER -1)
        math(EXPR index "${index} + 1")
        list(GET WEIR_LEAST_VERSIONS ${index} least)
        set(needed "${package} ${least} or later")
    endif()

    pkg_check_modules(weir_${package} QUIET IMPORTED_TARGET GLOBAL ${package}>=${least})
    if(NOT weir_${package}_FOUND AND package STREQUAL "simdjson")
        weir_find_simdjson(${least})
    endif()
    if(NOT weir_${package}_FOUND)
        set(missing ${missing} "${needed}" PARENT_SCOPE)
    endif()
endfunction()
