// loaded.c: see loaded.h.
#include "driver/ship/loaded.h"

#include "core/ops/func.h"
#include "include/kiln/program.h"

#include <dlfcn.h>
#include <stdlib.h>

struct loaded_library {
  diag_engine *diag;
  arena memory;
  void *handle;
  kiln_program *program;
  kiln_status (*create)(kiln_program **out);
  __typeof__(kiln_program_destroy) *destroy;
  __typeof__(kiln_program_message) *message;
  __typeof__(kiln_program_set) *set;
  __typeof__(kiln_program_call) *call;
  __typeof__(kiln_program_device_seconds) *device_seconds; // An older library lacks it.
};

// Turns `FILE:LINE: error: TEXT` back into a diagnostic. It lives in the engine, as the library may
// be gone before it is shown.
static kiln_status pass_on(loaded_library *library, kiln_status status) {
  if (status == KILN_OK) return KILN_OK;
  static const char marker[] = ": error: ";
  arena *memory = &library->diag->memory;
  const char *text = library->message(library->program), *end = strstr(text, marker);
  source_file *place = ARENA_NEW(memory, source_file);
  place->name = end ? arena_string(memory, text, (size_t)(end - text)) : "kiln";
  if (end) text = end + strlen(marker);
  diag_report(library->diag, DIAG_ERROR, &(location){place}, "%.*s", (int)strlen(text) - 1, text);
  return status;
}

static bool find(loaded_library *library, const char *name, const char *verb, void *out) {
  void *address =
      dlsym(library->handle, arena_format(&library->memory, "%s_program_%s", name, verb));
  memcpy(out, (void *)&address, sizeof address);
  return address != NULL;
}

kiln_status loaded_create(diag_engine *diag, const char *path, const library_note *note,
                          size_t threads, loaded_library **out) {
  loaded_library *l = *out = memory_allocate(1, sizeof *l);
  l->diag = diag;
  // Without a slash, the loader would search its own folders.
  l->handle = dlopen(arena_format(&l->memory, "%s%s", strchr(path, '/') ? "" : "./", path),
                     RTLD_NOW | RTLD_LOCAL);
  const char *name = note->name;
  if (!l->handle || !find(l, name, "create", &l->create) ||
      !find(l, name, "destroy", &l->destroy) || !find(l, name, "message", &l->message) ||
      !find(l, name, "set", &l->set) || !find(l, name, "call", &l->call))
    return diag_error(diag, NULL, "cannot load '%s': %s", path, dlerror());
  find(l, name, "device_seconds", &l->device_seconds);
  TRY(pass_on(l, l->create(&l->program)));
  return pass_on(l, l->set(l->program, "threads", arena_format(&l->memory, "%zu", threads)));
}

void loaded_destroy(loaded_library *library) {
  if (!library) return;
  if (library->program) library->destroy(library->program);
  if (library->handle) dlclose(library->handle);
  arena_destroy(&library->memory);
  free(library);
}

double loaded_device_seconds(const loaded_library *library) {
  return library->device_seconds ? library->device_seconds(library->program) : 0;
}

static DLTensor to_dlpack(const host_tensor *tensor) {
  uint8_t code = tensor->type.kind == DTYPE_BF16 ? kDLBfloat : kDLFloat;
  return (DLTensor){
      tensor->data,
      {kDLCPU, 0},
      (int)tensor->rank,
      {dtype_is_float(tensor->type) ? code : kDLInt, (uint8_t)(8 * dtype_size(tensor->type)), 1},
      (int64_t *)tensor->shape};
}

kiln_status loaded_call(loaded_library *library, const ir_op *func, const host_tensor *arguments,
                        host_tensor *results) {
  size_t inputs = func_type(func)->inputs.count;
  ir_types types = func_type(func)->results;
  arena_mark mark = arena_save(&library->memory);
  DLTensor *given = ARENA_ARRAY(&library->memory, DLTensor, inputs + types.count);
  DLTensor *got = given + inputs;
  for (size_t i = 0; i < inputs; i++) given[i] = to_dlpack(&arguments[i]);
  kiln_status status =
      library->call(library->program, func_name(func), given, inputs, got, types.count);
  for (size_t i = 0; status == KILN_OK && i < types.count; i++) {
    results[i] = (host_tensor){types.at[i]->scalar, (size_t)got[i].ndim, .data = got[i].data};
    memcpy(results[i].shape, got[i].shape, results[i].rank * sizeof *got[i].shape);
  }
  arena_restore(&library->memory, mark);
  return pass_on(library, status);
}
