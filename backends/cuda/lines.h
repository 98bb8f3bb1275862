// lines.h: tells the simulator which op each instruction of a kernel comes from.
// Code holds no location, so an instruction's debug line is the number of a site that never fails,
// and the kernel's own line is that of its launch. Debug lines change nothing else in the code.
#pragma once

#include "backends/llvm/emit.h"

// Of one kernel. With a `builder` of NULL, each of the functions does nothing.
typedef struct {
  LLVMDIBuilderRef builder;
  LLVMMetadataRef file, scope;
  unsigned launch_site, line;
  ptr_map sites; // From a location to the number of its site.
} device_lines;

// `launch_site` is as `emit_add_site` gave it. Does something only for a target that is simulated.
device_lines lines_begin(emitter *e, LLVMValueRef launch_site);
void lines_end(emitter *e, device_lines *lines);
// Before anything is built in a function of the kernel.
void lines_enter_function(emitter *e, device_lines *lines, LLVMValueRef function);
// Gives what is built from now on to `op`. Returns the line to go back to.
unsigned lines_enter_op(emitter *e, device_lines *lines, const ir_op *op);
void lines_set(emitter *e, device_lines *lines, unsigned line);
