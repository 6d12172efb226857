# find_package(gpurace) gives the program gpurace::gpurace and this function:
#
#   gpurace_check(target [FLAG...])
#
# It adds the CTest test gpurace.<target>, which checks each file that the target compiles as CUDA or
# HIP, with the flags that the build gives it. Paths in the flags start at the target's source folder.
if(NOT TARGET gpurace::gpurace)
  get_filename_component(_gpurace_program "${CMAKE_CURRENT_LIST_DIR}/../../../bin/gpurace" ABSOLUTE)
  add_executable(gpurace::gpurace IMPORTED)
  set_target_properties(gpurace::gpurace PROPERTIES IMPORTED_LOCATION "${_gpurace_program}")
  unset(_gpurace_program)
endif()

function(gpurace_check target)
  set_target_properties(${target} PROPERTIES EXPORT_COMPILE_COMMANDS ON)
  get_target_property(folder ${target} SOURCE_DIR)
  add_test(NAME gpurace.${target}
    COMMAND gpurace::gpurace -p "${CMAKE_BINARY_DIR}" --target=${target} ${ARGN}
    WORKING_DIRECTORY "${folder}"
    COMMAND_EXPAND_LISTS)
  set_tests_properties(gpurace.${target} PROPERTIES LABELS gpurace)
endfunction()
