// object.c: see object.h.
#include "driver/ship/object.h"

#include "backends/runtime/library.h"
#include "core/support/digest.h"
#include "core/support/tensor.h"
#include "driver/ship/elf.h"
#include "driver/ship/embedded.h"
#include "driver/ship/link.h"

#include <stdio.h>

typedef struct {
  ir_context *ctx;
  arena memory;
  elf_file *file;
  byte_map kernels, constants; // From the hash of their bytes to their symbols.
} packer;

const char *object_arch(const target_info *target) {
  return target->kind == TARGET_CUDA ? HOST_ARCH : target->arch;
}

static const source_file *runtime_for(const target_info *target) {
  char name[32];
  (void)snprintf(name, sizeof name, "%s.o", object_arch(target));
  return embedded_file(name);
}

kiln_status object_check_target(diag_engine *diag, const target_info *target) {
  if (runtime_for(target)) return KILN_OK;
  return diag_error(diag, NULL,
                    "this kiln was built without its runtime for %s; build it again where "
                    "%s-linux-gnu-gcc is installed",
                    object_arch(target), object_arch(target));
}

static void **slot_for(packer *p, byte_map *known, const void *bytes, size_t size) {
  digest hash = digest_of(bytes, size);
  return byte_map_slot(&p->memory, known, &hash, sizeof hash);
}

static elf_word add_text(packer *p, const char *text) {
  return (elf_word){elf_add_data(p->file, ELF_READ_ONLY, text, strlen(text) + 1, 1)};
}

static kiln_status add_kernels(packer *p, const host_plan *plan, elf_word *out) {
  elf_words table = VEC_NEW(&p->memory, elf_words, plan->kernels.count);
  for (size_t i = 0; i < plan->dispatches.count; i++) {
    size_t number = plan->dispatches.at[i].kernel;
    if (table.at[number].symbol) continue;
    const kernel *k = &plan->kernels.at[number];
    void **known = slot_for(p, &p->kernels, k->object, k->object_size);
    if (!*known && elf_add_object(p->file, k->object, k->object_size))
      *known = elf_find(p->file, k->symbol);
    if (!*known) return diag_bug(p->ctx->diag, NULL, "cannot read the code of %s", k->symbol);
    table.at[number].symbol = *known;
  }
  *out = (elf_word){elf_add_table(p->file, NULL, table)};
  return KILN_OK;
}

static elf_word add_constants(packer *p, const host_image *image) {
  elf_words table = VEC_NEW(&p->memory, elf_words, image->constants.count);
  for (size_t i = 0; i < table.count; i++) {
    kernel_constant c = image->constants.at[i];
    void **known = slot_for(p, &p->constants, c.data, c.size);
    if (!*known) *known = elf_add_data(p->file, ELF_LARGE, c.data, c.size, TENSOR_ALIGNMENT);
    table.at[i].symbol = *known;
  }
  return (elf_word){elf_add_table(p->file, NULL, table)};
}

static kiln_status add_library_code(packer *p, const target_info *target, host_plans plans) {
  _Static_assert(sizeof(program_code) == 24 && sizeof(library_code) == 32, "as written here");
  elf_words functions = {0};
  for (size_t i = 0; i < plans.count; i++) {
    host_image image;
    elf_word kernels;
    TRY(host_translate(p->ctx, &plans.at[i], &p->memory, &image));
    TRY(add_kernels(p, &plans.at[i], &kernels));
    VEC_PUSH(&p->memory, functions,
             (elf_word){elf_add_data(p->file, ELF_READ_ONLY, image.bytes, image.size, 8)});
    VEC_PUSH(&p->memory, functions, kernels);
    VEC_PUSH(&p->memory, functions, add_constants(p, &image));
  }
  elf_word code[4] = {[2] = {.number = plans.count}};
  code[0] = add_text(p, target->cpu);
  code[1] = add_text(p, target->features);
  code[3].symbol = elf_add_table(p->file, NULL, functions);
  elf_add_table(p->file, LIBRARY_SYMBOL, (elf_words){code, COUNT_OF(code)});
  return KILN_OK;
}

static kiln_status add_runtime(packer *p, const target_info *target, const library_note *note) {
  TRY(object_check_target(p->ctx->diag, target));
  const source_file *runtime_object = runtime_for(target);
  if (!elf_add_object(p->file, runtime_object->text, runtime_object->length))
    return diag_bug(p->ctx->diag, NULL, "cannot read the runtime for %s", object_arch(target));
  elf_export_all(p->file, "kiln_program_", arena_format(&p->memory, "%s_program_", note->name));
  strbuf bytes = {0};
  library_note_write(note, &bytes);
  elf_add_data(p->file, ELF_NOTES, arena_copy(&p->memory, bytes.data, bytes.length, 1),
               bytes.length, 4);
  strbuf_destroy(&bytes);
  return KILN_OK;
}

kiln_status object_write(ir_context *ctx, const target_info *target, host_plans plans,
                         const library_note *note, strbuf *out) {
  packer p = {ctx};
  p.file = elf_create(&p.memory, object_arch(target));
  kiln_status status = note ? add_runtime(&p, target, note) : KILN_OK;
  if (status == KILN_OK) status = add_library_code(&p, target, plans);
  if (status == KILN_OK && !note) elf_export(elf_find(p.file, LIBRARY_SYMBOL), LIBRARY_SYMBOL);
  if (status == KILN_OK) elf_write(p.file, out);
  arena_destroy(&p.memory);
  return status;
}
