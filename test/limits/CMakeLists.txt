# A sanitizer reserves terabytes, so under one there can be no cap on memory.
if(WEIR_SANITIZE OR CMAKE_CROSSCOMPILING)
    weir_test(limits NEEDS weir-command DEFINITIONS TEST_WITHOUT_CAP)
else()
    weir_test(limits NEEDS weir-command)
endif()
