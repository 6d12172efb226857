set(driver ${PROJECT_SOURCE_DIR}/driver)
gpurace_fuzzer(text
  SOURCES TextFuzzer.cpp ${driver}/Formula.cpp ${driver}/Header.cpp ${driver}/Options.cpp
    ${driver}/project/Suppressions.cpp ${driver}/repair/Branches.cpp ${driver}/repair/Candidates.cpp
    ${driver}/repair/Editor.cpp ${driver}/repair/Statements.cpp ${PROJECT_SOURCE_DIR}/report/Sources.cpp
  USES gpurace-driver)
target_include_directories(text-fuzzer SYSTEM PRIVATE ${PROJECT_BINARY_DIR})

set(runtime ${PROJECT_SOURCE_DIR}/runtime-check)
gpurace_fuzzer(witness
  SOURCES WitnessFuzzer.cpp ${runtime}/bundle/Bundle.cpp ${runtime}/bundle/Fields.cpp
    ${runtime}/bundle/Replay.cpp ${runtime}/detect/Grid.cpp
  USES gpurace-bundle LLVMSupport)

set(compile ${PROJECT_SOURCE_DIR}/frontend/compile)
gpurace_fuzzer(comment
  SOURCES CommentFuzzer.cpp ${compile}/Annotations.cpp ${compile}/Dialect.cpp
  USES gpurace-compile)
target_include_directories(comment-fuzzer SYSTEM PRIVATE ${CLANG_INCLUDE_DIRS})
