file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
weir_module(parquet SOURCES ${sources}
    PACKAGES snappy libzstd zlib liblz4 libbrotlidec libbrotlienc libxxhash
    DEFINITIONS WEIR_BUILD_VERSION="${PROJECT_VERSION}")
