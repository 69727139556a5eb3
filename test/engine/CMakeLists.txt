add_subdirectory(stress)
