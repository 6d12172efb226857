# What `cmake --install` writes. No path in it names the prefix, so the tree can be moved.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

if(EXISTS ${LLVM_INSTALL_PREFIX}/conda-meta)
  set(from_conda ON)
endif()
option(GPURACE_BUNDLE "Install the libraries and headers of the conda toolchain too" ${from_conda})

set(programs gpurace gpurace-lsp)
set(bundle lib/gpurace)
if(GPURACE_BUNDLE)
  # gpurace looks for headers around the Clang library that it has loaded, by way of its `bin`.
  set_target_properties(${programs} PROPERTIES INSTALL_RPATH "$ORIGIN/../${bundle}/lib")
  install(DIRECTORY DESTINATION ${bundle}/bin)
  install(CODE "if(POLICY CMP0207)\n  cmake_policy(SET CMP0207 NEW)\nendif()")
  install(TARGETS ${programs} RUNTIME_DEPENDENCY_SET libraries)
  install(RUNTIME_DEPENDENCY_SET libraries DESTINATION ${bundle}/lib
    DIRECTORIES ${LLVM_LIBRARY_DIR} POST_EXCLUDE_REGEXES "^/lib" "^/usr/lib")
  file(GLOB parts RELATIVE ${LLVM_INSTALL_PREFIX} LIST_DIRECTORIES true
    ${LLVM_INSTALL_PREFIX}/lib/clang/*/include ${LLVM_INSTALL_PREFIX}/lib/gcc/*/*/include
    ${LLVM_INSTALL_PREFIX}/lib/gcc/*/*/crtbegin.o ${LLVM_INSTALL_PREFIX}/*/sysroot/usr/include
    ${LLVM_INSTALL_PREFIX}/targets/*/include ${LLVM_INSTALL_PREFIX}/nvvm/libdevice)
  foreach(part IN LISTS parts)
    cmake_path(GET part PARENT_PATH parent)
    if(IS_DIRECTORY ${LLVM_INSTALL_PREFIX}/${part})
      install(DIRECTORY ${LLVM_INSTALL_PREFIX}/${part} DESTINATION ${bundle}/${parent} MESSAGE_NEVER)
    else()
      install(FILES ${LLVM_INSTALL_PREFIX}/${part} DESTINATION ${bundle}/${parent})
    endif()
  endforeach()
else()
  set_target_properties(${programs} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS ${programs})
endif()
install(TARGETS gpurace-run)

# The program prints its own completions and manual page.
set(kinds bash zsh fish man)
set(places bash-completion/completions/gpurace zsh/site-functions/_gpurace
  fish/vendor_completions.d/gpurace.fish man/man1/gpurace.1)
foreach(kind place IN ZIP_LISTS kinds places)
  install(CODE "execute_process(COMMAND \"$<TARGET_FILE:gpurace>\" --generate=${kind}
    OUTPUT_FILE \"${PROJECT_BINARY_DIR}/gpurace.${kind}\" COMMAND_ERROR_IS_FATAL ANY)")
  install(FILES ${PROJECT_BINARY_DIR}/gpurace.${kind} TYPE DATA RENAME ${place})
endforeach()

write_basic_package_version_file(gpuraceConfigVersion.cmake COMPATIBILITY SameMinorVersion
  ARCH_INDEPENDENT)
install(FILES cmake/gpuraceConfig.cmake ${PROJECT_BINARY_DIR}/gpuraceConfigVersion.cmake
  DESTINATION share/cmake/gpurace)
install(FILES tools/lit/gpurace_lit.py DESTINATION share/gpurace/lit)
install(DIRECTORY examples DESTINATION share/gpurace)
install(DIRECTORY docs/ TYPE DOC)
install(FILES LICENSE TYPE DOC)
