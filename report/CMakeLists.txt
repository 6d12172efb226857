gpurace_library(report SOURCES Json.cpp Report.cpp Sources.cpp Text.cpp Wording.cpp USES gpurace-ir)
