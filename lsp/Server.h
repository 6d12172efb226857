// The language server.
#pragma once

#include <string>
#include <vector>

namespace gpurace {

/// Serves on standard input and output, and returns the exit status. The arguments are flags for
/// every check.
int runServer(std::vector<std::string> Arguments);

} // namespace gpurace
