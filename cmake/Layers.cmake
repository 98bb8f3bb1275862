# Makes libraries of source folders, and generates the tables that they export.

# The library `kiln_NAME` of all C files under a folder called NAME, but for those under EXCLUDE.
# With TABLE, it also gets a table of what those files define; see Collect.cmake.
function(kiln_layer folder)
  cmake_parse_arguments(ARG "" "TABLE;TYPE;SUFFIX;HEADER;EXCLUDE" "LINKS;SOURCES" ${ARGN})
  get_filename_component(name "${folder}" NAME)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}" "${folder}/*.c")
  if(ARG_EXCLUDE)
    list(FILTER sources EXCLUDE REGEX "^${ARG_EXCLUDE}")
  endif()
  if(ARG_TABLE)
    set(table "${PROJECT_BINARY_DIR}/generated/${ARG_TABLE}.c")
    add_custom_command(
      OUTPUT "${table}"
      COMMAND "${CMAKE_COMMAND}" "-DOUTPUT=${table}" "-DSOURCES=${sources}" -DTABLE=${ARG_TABLE}
              -DTYPE=${ARG_TYPE} -DSUFFIX=${ARG_SUFFIX} -DHEADER=${ARG_HEADER}
              -P cmake/Collect.cmake
      DEPENDS ${sources} cmake/Collect.cmake
      WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
      COMMENT "Collecting ${ARG_TABLE}"
      VERBATIM)
    list(APPEND sources "${table}")
  endif()
  if(sources OR ARG_SOURCES)
    add_library(kiln_${name} STATIC ${sources} ${ARG_SOURCES})
    target_link_libraries(kiln_${name} PUBLIC ${ARG_LINKS})
  else()
    add_library(kiln_${name} INTERFACE)
    target_link_libraries(kiln_${name} INTERFACE ${ARG_LINKS})
  endif()
endfunction()

# Sets `variable` to the C file of that name, which `script` makes of `files`.
function(kiln_embed variable script files)
  set(output "${PROJECT_BINARY_DIR}/generated/${variable}.c")
  add_custom_command(
    OUTPUT "${output}"
    COMMAND "${CMAKE_COMMAND}" "-DOUTPUT=${output}" "-DFILES=${files}" -P ${script}
    DEPENDS ${files} ${script}
    WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
    COMMENT "Generating ${variable}.c"
    VERBATIM)
  set(${variable} "${output}" PARENT_SCOPE)
endfunction()

# Links a program that has static LLVM in it so that less happens before `main`: no symbols are
# looked up in the C++ library, LLVM's constructors share a few pages, and relocations are packed.
function(kiln_start_quickly program)
  target_link_options(${program} PRIVATE -static-libstdc++ -static-libgcc)
  include(CheckCSourceRuns)
  get_directory_property(usual LINK_OPTIONS)
  foreach(option IN ITEMS keep-text-section-prefix pack-relative-relocs)
    string(MAKE_C_IDENTIFIER "KILN_LINKS_WITH_${option}" works)
    set(CMAKE_REQUIRED_LINK_OPTIONS ${usual} LINKER:--fatal-warnings LINKER:-z,${option})
    set(CMAKE_REQUIRED_QUIET ON)
    check_c_source_runs("int zero, *at = &zero; int main(void) { return *at; }" ${works})
    if(${works})
      target_link_options(${program} PRIVATE LINKER:-z,${option})
    endif()
  endforeach()
endfunction()
