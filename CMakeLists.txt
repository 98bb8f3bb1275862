cmake_minimum_required(VERSION 3.20)
project(kiln VERSION 0.1.0 DESCRIPTION "A tensor compiler whose schedules are Lua scripts"
        LANGUAGES C CXX) # C++ only to link LLVM.

set(KILN_SANITIZE "" CACHE STRING "Sanitizers: `address,undefined` or `thread`")
option(KILN_FUZZ "Instrument for libFuzzer, which needs Clang; see test/README.md")
option(KILN_COVERAGE "Count the lines that run, which needs Clang; see test/README.md")
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON) # The layers go into libkiln too.
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
set(CMAKE_C_FLAGS_RELEASE "-O2") # Assertions stay on: a crash is better than a wrong answer.
add_compile_options(-Wall -Wextra -Werror -Wshadow -Wno-missing-field-initializers
                    -ffp-contract=off -ffunction-sections -fdata-sections)
add_compile_definitions(_GNU_SOURCE)
add_link_options(LINKER:--gc-sections LINKER:--as-needed LINKER:--build-id=sha1)
include_directories("${PROJECT_SOURCE_DIR}")
if(KILN_SANITIZE)
  add_compile_options(-fsanitize=${KILN_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer -g)
  add_link_options(-fsanitize=${KILN_SANITIZE})
endif()
if(KILN_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link -O1 -gline-tables-only)
  add_link_options(-fsanitize=fuzzer-no-link)
endif()
if(KILN_COVERAGE)
  # The counters live in a mapped file, so a child process that is killed or calls _exit counts too.
  add_compile_options(-fprofile-instr-generate -fcoverage-mapping -fprofile-continuous -O1
                      "SHELL:-mllvm -enable-single-byte-coverage")
  add_link_options(-fprofile-instr-generate -fprofile-continuous)
endif()

include(cmake/Dependencies.cmake)
include(cmake/Layers.cmake)
include(cmake/Shipping.cmake)

# Each layer sees only those before it; test/lit/project/layers.test holds their includes to that.
kiln_layer(core TABLE ir_dialects TYPE ir_dialect SUFFIX _dialect HEADER core/ir/op_def.h
           LINKS PkgConfig::LUA PkgConfig::XXHASH Threads::Threads m)
kiln_layer(matchers TABLE matcher_entries TYPE registry_entry SUFFIX _entry
           HEADER core/interp/registry.h LINKS kiln_core)
kiln_layer(transform TABLE transform_entries TYPE registry_entry SUFFIX _entry
           HEADER core/interp/registry.h LINKS kiln_matchers)
kiln_layer(backends/runtime LINKS Threads::Threads m)
kiln_layer(backends EXCLUDE backends/runtime/
           LINKS kiln_transform kiln_runtime llvm_headers ${CMAKE_DL_LIBS})
file(GLOB_RECURSE scripts CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}" scripts/*.lua)
add_executable(embed_scripts cmake/embed_scripts.c)
set_target_properties(embed_scripts PROPERTIES RUNTIME_OUTPUT_DIRECTORY generated)
target_link_libraries(embed_scripts PRIVATE PkgConfig::LUA)
set(script_library "${PROJECT_BINARY_DIR}/generated/script_library.c")
add_custom_command(OUTPUT "${script_library}" COMMAND embed_scripts "${script_library}" ${scripts}
                   DEPENDS embed_scripts ${scripts} WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
                   COMMENT "Generating script_library.c" VERBATIM)
kiln_shipped_files(shipped)
file(GLOB trace_page CONFIGURE_DEPENDS driver/trace/page/*.html driver/trace/page/*.css
     driver/trace/page/*.js)
kiln_embed(embedded_files cmake/EmbedFiles.cmake "${shipped};${trace_page}")
kiln_layer(driver EXCLUDE "driver/(cli|embed)/" SOURCES "${script_library}" "${embedded_files}"
           LINKS kiln_backends PkgConfig::JANSSON)

# Static LLVM starts several times sooner; shared LLVM links several times sooner.
if(CMAKE_BUILD_TYPE STREQUAL "Release" AND NOT KILN_SANITIZE)
  set(llvm llvm_static)
else()
  set(llvm llvm_shared)
endif()

file(GLOB_RECURSE command_line CONFIGURE_DEPENDS driver/cli/*.c)
list(FILTER command_line EXCLUDE REGEX "/driver/cli/runner/")
add_executable(kiln ${command_line})
target_compile_definitions(kiln PRIVATE KILN_VERSION="${PROJECT_VERSION}")
set_target_properties(kiln PROPERTIES LINKER_LANGUAGE CXX)
target_link_libraries(kiln PRIVATE kiln_driver ${llvm})
if(llvm STREQUAL "llvm_static")
  kiln_start_quickly(kiln)
endif()
kiln_add_library(${llvm})
kiln_add_runner()

include(cmake/Install.cmake)
add_subdirectory(test/unit)
add_subdirectory(test/property)
add_subdirectory(test/fuzz)
