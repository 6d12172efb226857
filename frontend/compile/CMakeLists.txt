# The headers that kernels are compiled with travel inside the program.
file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/headers headers/*)
set(rows "")
foreach(header IN LISTS headers)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS headers/${header})
  file(READ headers/${header} text)
  string(APPEND rows "{\"${header}\", R\"header(${text})header\"},\n")
endforeach()
file(CONFIGURE OUTPUT EmbeddedHeaders.inc CONTENT "@rows@" @ONLY)

gpurace_library(compile
  SOURCES
    Compile.cpp
    Emit.cpp
    Finish.cpp
    HeaderCache.cpp
    Toolchain.cpp
    UserCode.cpp
  USES gpurace-ir gpurace-vocabulary clang-cpp ${CMAKE_DL_LIBS})
target_include_directories(gpurace-compile PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_include_directories(gpurace-compile SYSTEM PRIVATE ${CLANG_INCLUDE_DIRS})
