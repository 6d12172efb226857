# The headers that kernels are compiled with travel inside the program. They, and the sources that
# shape a precompiled header, give the version under which such a header is cached.
file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} headers/*)
set(embedded ${headers} Annotations.cpp Dialect.cpp Macros.cpp Parse.cpp Preprocess.cpp
  SourceFiles.cpp UserCode.cpp ../../support/Cache.cpp)
add_custom_command(OUTPUT Embedded.inc
  COMMAND ${CMAKE_COMMAND} "-DINPUTS=${embedded}" -DOUTPUT=${CMAKE_CURRENT_BINARY_DIR}/Embedded.inc
          -P Embed.cmake
  DEPENDS Embed.cmake ${embedded}
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
  VERBATIM)

gpurace_library(tokens SOURCES tokens/*.cpp USES clang-cpp)

gpurace_library(compile HEADERS clang
  SOURCES *.cpp ../host/*.cpp
  USES gpurace-ir gpurace-support gpurace-tokens gpurace-vocabulary clang-cpp ${CMAKE_DL_LIBS})
target_sources(gpurace-compile PRIVATE Embedded.inc)
target_include_directories(gpurace-compile PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_include_directories(gpurace-compile SYSTEM PRIVATE ${CLANG_INCLUDE_DIRS})
