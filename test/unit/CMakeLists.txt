# Each C file here is a program of its own, unit/NAME in the build folder. `unit-tests` builds all.
pkg_check_modules(CHECK QUIET IMPORTED_TARGET check)
if(NOT CHECK_FOUND)
  message(STATUS "The unit tests are left out. They need the Debian package `check`.")
  return()
endif()

add_library(unit_support STATIC EXCLUDE_FROM_ALL support/compiled.c support/fixture.c
            support/main.c support/simulated.c)
target_link_libraries(unit_support PUBLIC kiln_driver PkgConfig::CHECK)

add_custom_target(unit-tests)
file(GLOB tests CONFIGURE_DEPENDS *.c)
foreach(test IN LISTS tests)
  get_filename_component(name "${test}" NAME_WE)
  add_executable(unit-${name} EXCLUDE_FROM_ALL "${test}")
  set_target_properties(unit-${name} PROPERTIES OUTPUT_NAME ${name}
                        RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/unit")
  target_link_libraries(unit-${name} PRIVATE unit_support llvm_shared)
  add_dependencies(unit-tests unit-${name})
endforeach()

# These are users of libkiln. It comes first, so that its functions are the ones they find.
set_property(TARGET unit-api unit-cycles PROPERTY LINK_LIBRARIES libkiln unit_support llvm_shared)
add_executable(example-embed EXCLUDE_FROM_ALL "${PROJECT_SOURCE_DIR}/examples/embed.c")
set_target_properties(example-embed PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/unit")
target_link_libraries(example-embed PRIVATE libkiln)
add_dependencies(unit-tests example-embed)
