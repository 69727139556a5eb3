# Where things go. The build tree mirrors the installed one, so that the command finds its
# libraries, and the library its modules, by the same relative path in both.

if(PROJECT_IS_TOP_LEVEL)
    set(CMAKE_INSTALL_LIBDIR lib CACHE STRING "Folder for libraries, under the prefix")
endif()
include(GNUInstallDirs)
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME runtime)

cmake_path(GET CMAKE_INSTALL_LIBDIR FILENAME library_folder)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${library_folder})
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
set(WEIR_MODULE_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/weir)

# Right from the shared library's folder, and from bin/ for a statically linked program.
set(WEIR_MODULE_FOLDER ../${library_folder}/weir)
