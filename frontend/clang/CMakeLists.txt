# The headers that kernels are compiled with travel inside the program. They, and the sources that
# shape a precompiled header or compiled host code, give the version under which those are cached.
file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} headers/*)
file(GLOB_RECURSE reader CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
  fix-its/*.cpp layers/* ../host/*.cpp ../host/*.h)
set(embedded ${headers} Amd.cpp HipVectors.cpp Annotations.cpp Dialect.cpp Emit.cpp LambdaSides.cpp
  LateOperators.cpp LibraryKernels.cpp Macros.cpp Parse.cpp Preprocess.cpp SourceFiles.cpp
  TorchHeaders.cpp UserCode.cpp host/Describe.cpp host/DeviceText.cpp host/HostEmit.cpp
  host/LostCode.cpp host/HostUnit.h host/TorchInterface.cpp ../../support/Cache.cpp ${reader})
add_custom_command(OUTPUT Embedded.inc
  COMMAND ${CMAKE_COMMAND} "-DINPUTS=${embedded}" -DOUTPUT=${CMAKE_CURRENT_BINARY_DIR}/Embedded.inc
          -P Embed.cmake
  DEPENDS Embed.cmake ${embedded}
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
  VERBATIM)

gpurace_library(tokens SOURCES tokens/*.cpp USES clang-cpp)

gpurace_library(compile HEADERS clang
  SOURCES *.cpp fix-its/*.cpp host/*.cpp layers/*.cpp opencl/*.cpp
  USES gpurace-host gpurace-tokens gpurace-vocabulary clang-cpp ${CMAKE_DL_LIBS})
target_sources(gpurace-compile PRIVATE Embedded.inc)
target_include_directories(gpurace-compile PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_include_directories(gpurace-compile SYSTEM PRIVATE ${CLANG_INCLUDE_DIRS})
