gpurace_library(lsp-server SOURCES *.cpp USES gpurace-repair)
