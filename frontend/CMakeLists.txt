add_subdirectory(tokens)
add_subdirectory(compile)
add_subdirectory(normalise)
add_subdirectory(lower)
