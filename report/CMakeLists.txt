set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS Page.css)
file(READ Page.css style)
file(CONFIGURE OUTPUT Page.css.inc CONTENT "R\"css(@style@)css\"" @ONLY)

gpurace_library(report SOURCES *.cpp USES gpurace-ir gpurace-support)
target_include_directories(gpurace-report PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_compile_definitions(gpurace-report PUBLIC GPURACE_VERSION="${PROJECT_VERSION}")
