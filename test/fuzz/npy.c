// npy.c: NumPy's array files.
#include "driver/data/npy.h"
#include "test/fuzz/support/array.h"
#include "test/fuzz/support/seeds.h"

#include <stdlib.h>

// A mapped file would hide a read past its end.
static bool reads_exact_copy(fuzz_case *c) {
  char *bytes = memory_allocate(c->input.length, 1);
  memcpy(bytes, c->input.text, c->input.length);
  host_tensor value = {0};
  source_file file = {"x.npy", bytes, c->input.length};
  bool accepted = fuzz_accepted(c, npy_read(&c->diag, NULL, &file, &value));
  tensor_destroy(&value);
  free(bytes);
  return accepted;
}

void target_run(fuzz_case *c) {
  if (!reads_exact_copy(c)) return;
  source_file file = {"x.npy", c->input.text, c->input.length};
  const char *folder = fuzz_write_parts(c, (fuzz_parts){&file, 1});
  array_check(c, (value_spec){arena_format(&c->memory, "@%s/x.npy", folder)});
}

static void add_written(dtype type) {
  host_tensor value = {type, 3, {2, 1, 2}, (int64_t[4]){0x0102030400010001, -1}};
  strbuf bytes = {0};
  npy_write_header(&value, &bytes);
  strbuf_append(&bytes, value.data, tensor_bytes(&value));
  fuzz_add_seed(bytes.data, bytes.length);
  memcpy(memmem(bytes.data, bytes.length, "False", 5), (char[]){'T', 'r', 'u', 'e', ' '}, 5);
  fuzz_add_seed(bytes.data, bytes.length);
  strbuf_destroy(&bytes);
}

void target_prepare(arena *memory) {
  static const dtype types[] = {{DTYPE_INT, 1},  {DTYPE_INT, 8},   {DTYPE_INT, 16}, {DTYPE_INT, 64},
                                {DTYPE_F16, 16}, {DTYPE_BF16, 16}, {DTYPE_F64, 64}};
  for (size_t i = 0; i < COUNT_OF(types); i++) add_written(types[i]);
  fuzz_parts files = seeds_files(memory, "test/lit/*/Inputs/*/*.npy");
  for (size_t i = 0; i < files.count; i++) fuzz_add_seed(files.at[i].text, files.at[i].length);
}
