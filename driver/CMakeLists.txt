if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/check/CMakeLists.txt)
  add_subdirectory(check)
endif()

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
    Header.cpp
    Launches.cpp
    Options.cpp
    Plan.cpp
    Schedule.cpp
    Twins.cpp
    Workers.cpp
  USES $<TARGET_NAME_IF_EXISTS:gpurace-check> gpurace-compile
    $<TARGET_NAME_IF_EXISTS:gpurace-normalise> gpurace-report)
add_dependencies(gpurace-driver gpurace-flags)
target_link_libraries(gpurace-driver PRIVATE cereal::cereal tomlplusplus::tomlplusplus)
target_include_directories(gpurace-driver SYSTEM PRIVATE ${PROJECT_BINARY_DIR})
target_compile_definitions(gpurace-driver PUBLIC GPURACE_VERSION="${PROJECT_VERSION}")
