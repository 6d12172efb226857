# Most of a compile goes to LLVM's headers, so targets share one of three precompiled sets.
set(support_headers
  algorithm array chrono deque filesystem functional map memory optional set string variant vector
  llvm/ADT/DenseSet.h llvm/ADT/MapVector.h llvm/ADT/STLExtras.h llvm/ADT/SetVector.h
  llvm/ADT/StringExtras.h llvm/Support/Error.h llvm/Support/FormatVariadic.h
  llvm/Support/raw_ostream.h)
set(ir_headers ${support_headers}
  llvm/Analysis/LoopInfo.h llvm/Analysis/ValueTracking.h llvm/IR/DebugInfoMetadata.h
  llvm/IR/Dominators.h llvm/IR/IRBuilder.h llvm/IR/InstIterator.h llvm/IR/IntrinsicInst.h
  llvm/IR/Module.h)
set(clang_headers ${support_headers}
  clang/AST/ASTContext.h clang/AST/Attr.h clang/AST/DynamicRecursiveASTVisitor.h
  clang/AST/ExprCXX.h clang/AST/StmtCXX.h clang/Lex/Preprocessor.h)

if(CMAKE_CXX_COMPILER_LAUNCHER MATCHES "ccache$")
  list(APPEND CMAKE_CXX_COMPILER_LAUNCHER
    sloppiness=pch_defines,time_macros pch_external_checksum=true depend_mode=true)
endif()

foreach(set IN ITEMS support ir clang)
  set(target gpurace-${set}-headers)
  file(CONFIGURE OUTPUT precompiled/${set}.cpp CONTENT "")
  add_library(${target} OBJECT EXCLUDE_FROM_ALL ${PROJECT_BINARY_DIR}/precompiled/${set}.cpp)
  target_link_libraries(${target} PRIVATE gpurace-settings)
  list(TRANSFORM ${set}_headers REPLACE ".+" "<\\0>")
  target_precompile_headers(${target} PRIVATE ${${set}_headers})
  # A precompiled header holds its own path. So that checkouts can still share ccache's entries, it
  # is not cached itself, and its list stands for it.
  set_target_properties(${target} PROPERTIES CXX_COMPILER_LAUNCHER "")
  file(CONFIGURE OUTPUT CMakeFiles/${target}.dir/cmake_pch.hxx.pch.sum CONTENT "${${set}_headers}")
endforeach()

# gpurace_precompiled(target support|ir|clang). The default is `support`.
function(gpurace_precompiled target)
  list(APPEND ARGN support)
  list(GET ARGN 0 set)
  target_precompile_headers(${target} REUSE_FROM gpurace-${set}-headers)
  # Clang's headers mention `#embed`, after which ccache's depend mode would never find an entry.
  get_target_property(launcher ${target} CXX_COMPILER_LAUNCHER)
  if(launcher AND set STREQUAL "clang")
    list(REMOVE_ITEM launcher depend_mode=true)
    set_target_properties(${target} PROPERTIES CXX_COMPILER_LAUNCHER "${launcher}")
  endif()
endfunction()
