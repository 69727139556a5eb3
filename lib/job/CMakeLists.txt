file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
weir_layer(job SOURCES ${sources} PACKAGES yaml-0.1)
