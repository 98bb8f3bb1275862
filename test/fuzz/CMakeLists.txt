# Each C file here is a libFuzzer target: fuzz/NAME in a build folder that has KILN_FUZZ. Other
# builds only know how to compile them, which the linter needs.
file(GLOB support CONFIGURE_DEPENDS support/*.c)
add_library(fuzz_support STATIC EXCLUDE_FROM_ALL ${support})
target_compile_definitions(fuzz_support PUBLIC KILN_ROOT="${PROJECT_SOURCE_DIR}")
target_link_libraries(fuzz_support PUBLIC kiln_core)

set(core_targets mlir onnx stablehlo) # These start sooner without LLVM.
add_custom_target(fuzzers)
file(GLOB sources CONFIGURE_DEPENDS *.c)
foreach(source IN LISTS sources)
  get_filename_component(name "${source}" NAME_WE)
  add_executable(fuzz-${name} EXCLUDE_FROM_ALL "${source}")
  set_target_properties(fuzz-${name} PROPERTIES OUTPUT_NAME ${name} LINKER_LANGUAGE CXX
                        RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/fuzz")
  target_link_options(fuzz-${name} PRIVATE -fsanitize=fuzzer -fuse-ld=lld)
  target_link_libraries(fuzz-${name} PRIVATE fuzz_support)
  if(NOT name IN_LIST core_targets)
    target_link_libraries(fuzz-${name} PRIVATE kiln_driver llvm_shared)
  endif()
  add_dependencies(fuzzers fuzz-${name})
endforeach()
file(GLOB flag_sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/driver/cli/flags/*.c")
target_sources(fuzz-flags PRIVATE ${flag_sources})

if(KILN_FUZZ)
  # The mutator's branches are no news of the input.
  target_compile_options(fuzz_support PRIVATE -fno-sanitize=fuzzer-no-link)
endif()
