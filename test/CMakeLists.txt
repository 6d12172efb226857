find_package(GTest REQUIRED CONFIG)
add_subdirectory(unit)
add_subdirectory(parsers)
add_subdirectory(normalise)
add_subdirectory(gpu/tools)

# lit finds FileCheck and its kin through this list.
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/llvm-tools.txt
  "${LLVM_TOOLS_BINARY_DIR}\n${LLVM_INSTALL_PREFIX}/libexec/llvm\n")
find_program(LIT NAMES lit llvm-lit)
add_test(NAME all
  COMMAND ${LIT} -sv --param=build=${PROJECT_BINARY_DIR} ${CMAKE_CURRENT_SOURCE_DIR})
