# On Debian 13, the pkg-config file of libxlsxwriter brings in minizip, whose zip.h hides libzip's.
find_library(WEIR_XLSXWRITER xlsxwriter)
find_path(WEIR_XLSXWRITER_HEADERS xlsxwriter.h)
if(NOT WEIR_XLSXWRITER OR NOT WEIR_XLSXWRITER_HEADERS)
    message(STATUS "Leaving out the xlsx module, for want of: libxlsxwriter")
    return()
endif()
include_directories(SYSTEM ${WEIR_XLSXWRITER_HEADERS})
weir_module(xlsx PACKAGES libzip expat libutf8proc LIBRARIES ${WEIR_XLSXWRITER})
