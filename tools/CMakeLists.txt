file(GLOB command CONFIGURE_DEPENDS gpurace/*.cpp)
add_executable(gpurace ${command})
target_link_libraries(gpurace PRIVATE gpurace-repair)
gpurace_precompiled(gpurace)
add_executable(gpurace-lsp gpurace-lsp/Main.cpp)
target_link_libraries(gpurace-lsp PRIVATE gpurace-lsp-server)

# It travels to machines that have only libc and a driver, so the rest is linked into it.
add_executable(gpurace-run gpurace-run/Main.cpp ${PROJECT_SOURCE_DIR}/report/Controls.cpp)
target_link_libraries(gpurace-run PRIVATE gpurace-launch gpurace-bundle gpurace-detect gpurace-ir
  LLVMSupport LLVMDemangle)
target_link_options(gpurace-run PRIVATE -static-libstdc++ -static-libgcc -s LINKER:--as-needed,--gc-sections)
target_compile_definitions(gpurace-run PRIVATE GPURACE_VERSION="${PROJECT_VERSION}")
set_target_properties(gpurace-run PROPERTIES SKIP_BUILD_RPATH ON)
add_dependencies(gpurace gpurace-run)
