add_executable(print-normalised PrintNormalised.cpp)
set_target_properties(print-normalised PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test)
target_link_libraries(print-normalised PRIVATE gpurace-compile gpurace-normalise)
