// A kernel that one file launches and another defines has its verdict from the latter.
#pragma once

#include "project/run/Schedule.h"
#include "report/Sources.h"

namespace gpurace {

/// Whether this stands for the launch of a kernel that its file only declares.
bool isOnlyDeclared(const report::Kernel &K);

/// The files of the database whose text looks as if they define such a kernel.
std::vector<std::string> likelyDefiners(Planner &Plans, Input &Launcher, const report::Kernel &K);

/// Drops each such launch whose kernel is among the results.
void dropDefinedElsewhere(llvm::MutableArrayRef<report::File> Results);

/// Checks the files that define the kernels which are still missing, and adds them to the run.
llvm::Error addDefiners(Planner &Plans, const Options &Asked, const ScheduleOptions &Schedule,
                        report::Sources &Text, std::vector<Input> &Inputs,
                        std::vector<report::File> &Results);

} // namespace gpurace
