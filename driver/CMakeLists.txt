add_subdirectory(check)

add_custom_command(OUTPUT Flags.inc DEPENDS Flags.td
  COMMAND llvm-tblgen -gen-opt-parser-defs -I ${LLVM_INCLUDE_DIR}
          ${CMAKE_CURRENT_SOURCE_DIR}/Flags.td -o Flags.inc)
add_custom_target(gpurace-flags DEPENDS Flags.inc)

gpurace_library(driver
  SOURCES
    Archive.cpp
    CheckFile.cpp
    CheckModule.cpp
    Command.cpp
    ExitStatus.cpp
    Files.cpp
    Formula.cpp
    Header.cpp
    Job.cpp
    Launches.cpp
    Manual.cpp
    Options.cpp
    Picture.cpp
    Plan.cpp
    Schedule.cpp
    Sweep.cpp
    Twins.cpp
    Workers.cpp
    gpu/Bundles.cpp
    gpu/Confirm.cpp
    project/Baseline.cpp
    project/Changes.cpp
    project/Database.cpp
    project/Fingerprints.cpp
    project/Includes.cpp
    project/ResultCache.cpp
    project/SettingsFile.cpp
    project/Suppressions.cpp
    repair/Branches.cpp
    repair/Candidates.cpp
    repair/Editor.cpp
    repair/Repairs.cpp
    repair/Statements.cpp
  USES gpurace-check gpurace-compile gpurace-normalise gpurace-report
    gpurace-reproducer gpurace-runtime gpurace-tokens)
add_dependencies(gpurace-driver gpurace-flags)
target_link_libraries(gpurace-driver PRIVATE cereal::cereal tomlplusplus::tomlplusplus)
target_include_directories(gpurace-driver SYSTEM PRIVATE ${PROJECT_BINARY_DIR})

gpurace_library(server SOURCES lsp/Document.cpp lsp/Server.cpp USES gpurace-driver)
