# The headers that kernels are compiled with travel inside the program. They, and the sources that
# shape a precompiled header, give the version under which such a header is cached.
file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} headers/*)
set(embedded ${headers} Annotations.cpp Dialect.cpp HeaderCache.cpp Macros.cpp Parse.cpp
  Preprocess.cpp SourceFiles.cpp UserCode.cpp)
add_custom_command(OUTPUT Embedded.inc
  COMMAND ${CMAKE_COMMAND} "-DINPUTS=${embedded}" -DOUTPUT=${CMAKE_CURRENT_BINARY_DIR}/Embedded.inc
          -P Embed.cmake
  DEPENDS Embed.cmake ${embedded}
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
  VERBATIM)

gpurace_library(compile HEADERS clang
  SOURCES
    Annotations.cpp
    Compile.cpp
    Damage.cpp
    Dialect.cpp
    Embedded.inc
    Emit.cpp
    Finish.cpp
    HeaderCache.cpp
    HostView.cpp
    LibraryKernels.cpp
    Macros.cpp
    Mend.cpp
    MissingKernels.cpp
    Parse.cpp
    ParseLog.cpp
    Preprocess.cpp
    Siblings.cpp
    SourceFiles.cpp
    Toolchain.cpp
    TreeEdits.cpp
    UserCode.cpp
    launch/Arithmetic.cpp
    launch/Arrivals.cpp
    launch/Calls.cpp
    launch/Cases.cpp
    launch/Expressions.cpp
    launch/Facts.cpp
    launch/Launches.cpp
    launch/Library.cpp
    launch/Loops.cpp
    launch/Memory.cpp
    launch/Statements.cpp
    launch/Survey.cpp
    launch/Terms.cpp
  USES gpurace-ir gpurace-tokens gpurace-vocabulary clang-cpp ${CMAKE_DL_LIBS})
target_include_directories(gpurace-compile PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_include_directories(gpurace-compile SYSTEM PRIVATE ${CLANG_INCLUDE_DIRS})
