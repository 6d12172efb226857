if(TARGET gpurace-check AND TARGET gpurace-normalise)
  add_executable(gpurace gpurace/Main.cpp)
  target_link_libraries(gpurace PRIVATE gpurace-driver)
endif()
