// nvcc has traits that tell whether a type is that of an extended lambda. Clang has none, so each
// such closure gets a member type, whose size headers/dialect.cuh reads.
#pragma once

#include "clang/AST/ASTConsumer.h"
#include "clang/AST/ASTMutationListener.h"

namespace gpurace::frontend {

class LambdaSides : public clang::ASTConsumer, public clang::ASTMutationListener {
public:
  clang::ASTMutationListener *GetASTMutationListener() override { return this; }
  void CompletedTagDefinition(const clang::TagDecl *Tag) override;
};

} // namespace gpurace::frontend
