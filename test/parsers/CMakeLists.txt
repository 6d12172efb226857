set(readers frontend/clang/tokens/Statements project/baseline/Suppressions project/plan/Formula
  project/plan/Header project/plan/Options repair/Branches repair/Candidates repair/Editor
  report/Sources)
list(TRANSFORM readers REPLACE ".+" "${PROJECT_SOURCE_DIR}/\\0.cpp")
gpurace_fuzzer(text SOURCES TextFuzzer.cpp ${readers} USES gpurace-repair)
target_include_directories(text-fuzzer SYSTEM PRIVATE ${PROJECT_BINARY_DIR})

set(runtime ${PROJECT_SOURCE_DIR}/runtime-check)
gpurace_fuzzer(witness
  SOURCES WitnessFuzzer.cpp ${runtime}/bundle/Bundle.cpp ${runtime}/bundle/Fields.cpp
    ${runtime}/bundle/Replay.cpp ${runtime}/detect/Grid.cpp
  USES gpurace-bundle LLVMSupport)

set(compile ${PROJECT_SOURCE_DIR}/frontend/clang)
gpurace_fuzzer(comment
  SOURCES CommentFuzzer.cpp ${compile}/Annotations.cpp ${compile}/Dialect.cpp
  USES gpurace-compile)
target_include_directories(comment-fuzzer SYSTEM PRIVATE ${CLANG_INCLUDE_DIRS})
