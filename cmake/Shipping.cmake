# Builds what `kiln compile` puts into every library, libkiln and kiln-run.

# Sets `variable` to one object file that holds backends/runtime, compiled by `compiler`. It takes
# none of this build's flags: it must run on any CPU of its architecture, and without a sanitizer.
function(kiln_compile_runtime arch compiler variable)
  set(folder "${PROJECT_BINARY_DIR}/generated/runtime-${arch}")
  file(MAKE_DIRECTORY "${folder}")
  file(GLOB sources CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}" backends/runtime/*.c)
  file(GLOB headers CONFIGURE_DEPENDS backends/runtime/*.h include/kiln/*.h)
  set(objects "")
  foreach(source IN LISTS sources)
    get_filename_component(name "${source}" NAME_WE)
    add_custom_command(
      OUTPUT "${folder}/${name}.o"
      COMMAND ${CMAKE_C_COMPILER_LAUNCHER} "${compiler}" -std=gnu11 -O2 -fPIC -fvisibility=hidden
              -ffp-contract=off -D_GNU_SOURCE -I. -idirafter "${DLPACK_INCLUDE}" -c "${source}"
              -o "${folder}/${name}.o"
      DEPENDS "${source}" ${headers}
      WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
      COMMENT "Compiling ${source} for ${arch} libraries"
      VERBATIM)
    list(APPEND objects "${folder}/${name}.o")
  endforeach()
  add_custom_command(
    OUTPUT "${folder}/${arch}.o"
    COMMAND "${compiler}" -r -nostdlib ${objects} -o "${folder}/${arch}.o"
    DEPENDS ${objects}
    COMMENT "Joining the runtime for ${arch}"
    VERBATIM)
  set(${variable} "${folder}/${arch}.o" PARENT_SCOPE)
endfunction()

# Sets `variable` to the files that driver/ship/embedded.h describes.
function(kiln_shipped_files variable)
  set(files "${PROJECT_SOURCE_DIR}/include/kiln/status.h"
            "${PROJECT_SOURCE_DIR}/include/kiln/program.h")
  foreach(arch IN ITEMS x86_64 aarch64)
    if(arch STREQUAL CMAKE_SYSTEM_PROCESSOR)
      set(compiler "${CMAKE_C_COMPILER}")
    else()
      find_program(KILN_CC_${arch} NAMES ${arch}-linux-gnu-gcc ${arch}-linux-gnu-gcc-12
                   DOC "A C compiler for ${arch}, which compiles the runtime")
      set(compiler "${KILN_CC_${arch}}")
    endif()
    if(compiler)
      kiln_compile_runtime(${arch} "${compiler}" object)
      list(APPEND files "${object}")
    else()
      message(STATUS "Without ${arch}-linux-gnu-gcc, kiln will make no libraries for ${arch}.")
    endif()
  endforeach()
  set(${variable} "${files}" PARENT_SCOPE)
endfunction()

# `llvm` is the target of the LLVM to link.
function(kiln_add_library llvm)
  file(GLOB sources CONFIGURE_DEPENDS driver/embed/*.c)
  add_library(libkiln SHARED ${sources})
  set(exports "${PROJECT_SOURCE_DIR}/driver/embed/exports.map")
  # The number in the file's name changes only if kiln.h breaks its callers.
  set_target_properties(libkiln PROPERTIES OUTPUT_NAME kiln EXPORT_NAME kiln LINKER_LANGUAGE CXX
                        VERSION ${PROJECT_VERSION} SOVERSION 0 LINK_DEPENDS "${exports}"
                        LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
  target_compile_definitions(libkiln PRIVATE KILN_VERSION="${PROJECT_VERSION}")
  target_include_directories(libkiln INTERFACE "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>")
  target_link_libraries(libkiln PRIVATE kiln_driver ${llvm})
  # It is never unloaded, since LLVM keeps the addresses of its handlers.
  target_link_options(libkiln PRIVATE "LINKER:--version-script=${exports}" LINKER:-z,defs
                      LINKER:-z,nodelete LINKER:-Bsymbolic)
  if(llvm STREQUAL "llvm_static")
    target_link_options(libkiln PRIVATE -static-libstdc++) # See driver/llvm_failures.h.
  endif()
endfunction()

# `kiln-run` is carried to other machines, so it has its libraries in it where that is possible. It
# takes the layers' archives without what they link: a use of LLVM or Lua is a linker error.
function(kiln_add_runner)
  set(shared_parts console flags/parse flags/rules flags/table reports/report reports/stopwatch
                   values)
  list(TRANSFORM shared_parts REPLACE ".+" "driver/cli/\\0.c")
  add_executable(kiln-run driver/cli/runner/main.c ${shared_parts})
  target_compile_definitions(kiln-run PRIVATE KILN_VERSION="${PROJECT_VERSION}")
  foreach(layer IN ITEMS kiln_driver kiln_core kiln_runtime)
    target_link_libraries(kiln-run PRIVATE "$<TARGET_FILE:${layer}>")
    add_dependencies(kiln-run ${layer})
  endforeach()
  foreach(library IN ITEMS jansson xxhash)
    find_library(KILN_RUNNER_${library} NAMES lib${library}.a ${library})
    target_link_libraries(kiln-run PRIVATE "${KILN_RUNNER_${library}}")
  endforeach()
  target_link_libraries(kiln-run PRIVATE Threads::Threads m ${CMAKE_DL_LIBS})
  add_dependencies(kiln kiln-run)
endfunction()
