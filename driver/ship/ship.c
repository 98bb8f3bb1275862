// ship.c: see ship.h.
#include "driver/ship/ship.h"

#include "backends/cpu/cpu.h"
#include "backends/cpu/describe.h"
#include "backends/cuda/cuda.h"
#include "backends/runtime/library.h"
#include "core/support/guard.h"
#include "driver/outputs.h"
#include "driver/ship/header.h"
#include "driver/ship/link.h"
#include "driver/ship/object.h"
#include "driver/ship/signatures.h"

static kiln_status compile_object(pipeline *p, const library_note *note, strbuf *out) {
  if (!p->functions.count) return pipeline_choose(p, NULL); // Says that there is none.
  TRY(pipeline_compile(p));
  host_plans plans = VEC_NEW(p->ctx->memory, host_plans, p->functions.count);
  for (size_t i = 0; i < plans.count; i++) plans.at[i] = pipeline_plan(p, p->functions.at[i]);
  return object_write(p->ctx, p->options.target, plans, note, out);
}

// To a file

typedef struct {
  library_note note;
  const char *path, *header_path;
  strbuf object, header, sealed_start;
  file_store files;
} shipment;

static kiln_status check_shipment(const pipeline *p, shipment *s) {
  diag_engine *diag = p->ctx->diag;
  if (!path_has_suffix(s->path, ".so") && !path_has_suffix(s->path, ".o"))
    return diag_invalid(diag, NULL, "the name of a library ends in .so or .o, unlike '%s'",
                        s->path);
  s->header_path =
      arena_format(&s->files.memory, "%.*s.h", (int)(strrchr(s->path, '.') - s->path), s->path);
  if (p->options.target->simulated)
    return diag_invalid(diag, NULL,
                        "a library cannot hold the simulator; compile for 'cuda', not 'cuda-sim'");
  TRY(header_check_name(diag, s->note.name));
  TRY(object_check_target(diag, p->options.target));
  TRY(output_check_path(diag, s->path, NULL));
  return output_check_path(diag, s->header_path, NULL);
}

static kiln_status link_and_seal(const pipeline *p, shipment *s, output_file *out) {
  const source_file *linked;
  TRY(link_library(&s->files, p->ctx->diag, object_arch(p->options.target), &s->object, &linked));
  library_seal(linked, &s->sealed_start);
  size_t start = s->sealed_start.length;
  out->head = (byte_span){s->sealed_start.data, start};
  out->body = (byte_span){linked->text + start, linked->length - start};
  return KILN_OK;
}

static kiln_status write_shipment(pipeline *p, shipment *s) {
  TRY(check_shipment(p, s));
  s->note.signatures = signatures_of(p->ctx, p->functions);
  TRY(compile_object(p, &s->note, &s->object));
  output_file product = {s->path, .body = {s->object.data, s->object.length}};
  if (path_has_suffix(s->path, ".so")) TRY(link_and_seal(p, s, &product));
  header_write(&s->note, &s->header);
  output_file files[] = {{s->header_path, .body = {s->header.data, s->header.length}}, product};
  return output_write_all(p->ctx->diag, (output_files){files, COUNT_OF(files)});
}

kiln_status ship_to_file(pipeline *p, const char *path, const char *name) {
  if (!name) name = header_default_name(p->ctx->memory, p->options.model->name);
  shipment s = {{name, p->options.target->cpu, p->options.target->features}, path};
  kiln_status status = write_shipment(p, &s);
  strbuf_destroy(&s.object);
  strbuf_destroy(&s.header);
  strbuf_destroy(&s.sealed_start);
  file_store_destroy(&s.files);
  return status;
}

// To this process

static void destroy_jit(void *jit) { jit_destroy(jit); }

// LLVM allocates even for this. If it cannot, the code stays where it is.
static void unload(void *jit) { (void)guard_run(destroy_jit, jit); }

static kiln_status load(const pipeline *p, const strbuf *object, llvm_jit **jit,
                        kiln_program **out) {
  diag_engine *diag = p->ctx->diag;
  jit_symbol code = {LIBRARY_SYMBOL};
  TRY(cpu_create_jit(diag, p->options.target, jit));
  TRY(jit_load(diag, *jit, object->data, object->length, &code));
  const library_code *address;
  memcpy((void *)&address, &code.address, sizeof code.address);
  const target_info *target = p->options.target;
  cuda_message why;
  const cuda_driver *driver = target->kind == TARGET_CUDA ? cuda_driver_for(target, &why) : NULL;
  kiln_status status = library_open(address, (library_owner){unload, *jit}, driver, out);
  if (!*out) return diag_report(diag, DIAG_ERROR, NULL, "out of memory"), status;
  *jit = NULL;
  if (status == KILN_OK) return KILN_OK;
  // LLVM has found every feature that it was asked for, and the driver its device.
  status = diag_bug(diag, NULL, "the runtime disagrees with LLVM: %s", kiln_program_message(*out));
  kiln_program_destroy(*out);
  *out = NULL;
  return status;
}

kiln_status ship_to_process(pipeline *p, kiln_program **out) {
  TRY(cpu_check_host(p->ctx->diag, p->options.target));
  TRY(cuda_check_device(p->ctx->diag, p->options.target));
  strbuf object = {0};
  llvm_jit *jit = NULL;
  kiln_status status = compile_object(p, NULL, &object);
  if (status == KILN_OK) status = load(p, &object, &jit, out);
  jit_destroy(jit);
  strbuf_destroy(&object);
  return status;
}
