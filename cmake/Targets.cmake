# What every target of the project shares.
add_library(gpurace-settings INTERFACE)
target_include_directories(gpurace-settings INTERFACE ${PROJECT_SOURCE_DIR})
target_include_directories(gpurace-settings SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
target_compile_options(gpurace-settings INTERFACE -Wall -Wextra -Wno-missing-field-initializers)
target_link_libraries(gpurace-settings INTERFACE LLVM Threads::Threads)

include(cmake/Precompiled.cmake)

# gpurace_library(name [HEADERS set] SOURCES pattern... USES target...) adds the library
# gpurace-<name>. A new file that matches a pattern joins it.
function(gpurace_library name)
  cmake_parse_arguments(ARG "" "HEADERS" "SOURCES;USES" ${ARGN})
  file(GLOB sources CONFIGURE_DEPENDS ${ARG_SOURCES})
  add_library(gpurace-${name} STATIC ${sources})
  target_link_libraries(gpurace-${name} PUBLIC gpurace-settings ${ARG_USES})
  gpurace_precompiled(gpurace-${name} ${ARG_HEADERS})
endfunction()

# gpurace_unit_test(name SOURCES file... USES target...) adds the GoogleTest program <name>-test.
function(gpurace_unit_test name)
  cmake_parse_arguments(ARG "" "" "SOURCES;USES" ${ARGN})
  add_executable(${name}-test ${ARG_SOURCES})
  set_target_properties(${name}-test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test)
  target_link_libraries(${name}-test PRIVATE ${ARG_USES} GTest::gtest_main)
  gpurace_precompiled(${name}-test ir)
endfunction()

# gpurace_fuzzer(name SOURCES file... USES target...) adds the libFuzzer program <name>-fuzzer, which
# is built only when it is asked for. Only SOURCES are instrumented, so list the parser's own too,
# after the fuzzer's. That first file is compiled in every build, so that it cannot fall behind.
function(gpurace_fuzzer name)
  cmake_parse_arguments(ARG "" "" "SOURCES;USES" ${ARGN})
  list(GET ARG_SOURCES 0 entry)
  add_library(${name}-fuzzer-entry OBJECT ${entry})
  target_link_libraries(${name}-fuzzer-entry PRIVATE gpurace-settings ${ARG_USES})
  gpurace_precompiled(${name}-fuzzer-entry)
  set(flags -g -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
  add_executable(${name}-fuzzer EXCLUDE_FROM_ALL ${ARG_SOURCES})
  # A second command for a source would have it linted twice.
  set_target_properties(${name}-fuzzer PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test EXPORT_COMPILE_COMMANDS OFF)
  target_compile_options(${name}-fuzzer PRIVATE ${flags})
  target_link_libraries(${name}-fuzzer PRIVATE gpurace-settings ${ARG_USES} ${flags})
endfunction()
