// The `gpurace` command.
#pragma once

#include <string>
#include <vector>

namespace gpurace {

/// Runs with these arguments, and returns the exit status. All output has then been written.
int runCommand(std::vector<std::string> Arguments);

} // namespace gpurace
