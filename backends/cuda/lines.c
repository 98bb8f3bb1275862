// lines.c: see lines.h.
#include "backends/cuda/lines.h"

#include <llvm-c/DebugInfo.h>

device_lines lines_begin(emitter *e, LLVMValueRef launch_site) {
  if (!e->target->simulated) return (device_lines){0};
  const char *flag = "Debug Info Version", *name = "sites";
  if (!LLVMGetModuleFlag(e->module, flag, strlen(flag)))
    LLVMAddModuleFlag(e->module, LLVMModuleFlagBehaviorWarning, flag, strlen(flag),
                      LLVMValueAsMetadata(LLVMConstInt(e->i32, LLVMDebugMetadataVersion(), false)));
  LLVMDIBuilderRef builder = LLVMCreateDIBuilder(e->module);
  LLVMMetadataRef file = LLVMDIBuilderCreateFile(builder, name, strlen(name), "", 0);
  LLVMDIBuilderCreateCompileUnit(builder, LLVMDWARFSourceLanguageC, file, "", 0, true, "", 0, 0, "",
                                 0, LLVMDWARFEmissionNone, 0, false, false, "", 0, "", 0);
  return (device_lines){builder, file, .launch_site = LLVMConstIntGetZExtValue(launch_site)};
}

void lines_end(emitter *e, device_lines *lines) {
  if (!lines->builder) return;
  LLVMSetCurrentDebugLocation2(e->builder, NULL);
  LLVMDIBuilderFinalize(lines->builder);
  LLVMDisposeDIBuilder(lines->builder);
  lines->builder = NULL;
}

void lines_set(emitter *e, device_lines *lines, unsigned line) {
  if (!lines->builder) return;
  lines->line = line;
  LLVMSetCurrentDebugLocation2(
      e->builder, LLVMDIBuilderCreateDebugLocation(e->llvm, line, 0, lines->scope, NULL));
}

void lines_enter_function(emitter *e, device_lines *lines, LLVMValueRef function) {
  if (!lines->builder) return;
  LLVMMetadataRef type =
      LLVMDIBuilderCreateSubroutineType(lines->builder, lines->file, NULL, 0, LLVMDIFlagZero);
  lines->scope =
      LLVMDIBuilderCreateFunction(lines->builder, lines->file, "", 0, "", 0, lines->file,
                                  lines->launch_site, type, true, true, 0, LLVMDIFlagZero, true);
  LLVMSetSubprogram(function, lines->scope);
  lines_set(e, lines, lines->launch_site);
}

unsigned lines_enter_op(emitter *e, device_lines *lines, const ir_op *op) {
  unsigned outer = lines->line;
  if (!lines->builder || !op->loc) return outer;
  LLVMValueRef site = ptr_map_get(&lines->sites, op->loc);
  if (!site) site = emit_add_site(e, (emit_site){op, ""});
  ptr_map_put(e->memory, &lines->sites, op->loc, site);
  lines_set(e, lines, LLVMConstIntGetZExtValue(site));
  return outer;
}
