# Takes the place of the CUDA driver where LD_LIBRARY_PATH names its folder.
add_library(stand-in-driver SHARED StandInDriver.cpp)
target_link_libraries(stand-in-driver PRIVATE gpurace-settings)
target_include_directories(stand-in-driver SYSTEM PRIVATE ${CUDA_DRIVER_INCLUDE_DIR})
target_link_options(stand-in-driver PRIVATE -static-libstdc++ -static-libgcc LINKER:--as-needed)
set_target_properties(stand-in-driver PROPERTIES OUTPUT_NAME cuda SOVERSION 1
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test/stand-in)

add_executable(bundle-launch BundleLaunch.cpp)
target_link_libraries(bundle-launch PRIVATE gpurace-project)
set_target_properties(bundle-launch PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test)
