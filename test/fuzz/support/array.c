// array.c: see array.h.
#include "test/fuzz/support/array.h"

#include "core/text/text.h"
#include "driver/data/literal.h"
#include "driver/data/npy.h"

// A few characters can ask for gigabytes of zeros, and rightly get them.
enum { MOST_BYTES = 1 << 10 };

static const char *printed(fuzz_case *c, const host_tensor *value) {
  strbuf text = {0};
  literal_print(value, SIZE_MAX, &text);
  return strbuf_finish(&text, &c->memory);
}

static void check_text(fuzz_case *c, file_store *files, const ir_type *type, host_tensor value) {
  value.is_unsigned = false;
  const char *text = printed(c, &value);
  host_tensor again;
  if (value_load(files, &c->diag, (value_spec){text}, type, &again) != KILN_OK)
    fuzz_fail(c, "what was printed is refused: %s", text);
  again.is_unsigned = false;
  fuzz_expect_same(c, "reading back", printed(c, &again), text);
  tensor_destroy(&again);
}

static void check_file(fuzz_case *c, const host_tensor *value) {
  strbuf bytes = {0};
  npy_write_header(value, &bytes);
  strbuf_append(&bytes, value->data, tensor_bytes(value));
  host_tensor again;
  if (npy_read(&c->diag, NULL, &(source_file){"written", bytes.data, bytes.length}, &again) !=
      KILN_OK)
    fuzz_fail(c, "what was written is refused");
  if (again.rank != value->rank ||
      memcmp(again.shape, value->shape, again.rank * sizeof(int64_t)) != 0)
    fuzz_fail(c, "writing changes the shape");
  strbuf_destroy(&bytes);
}

void array_check(fuzz_case *c, value_spec spec) {
  static const char *const types[] = {"f32", "i1", "index", "tensor<?xi4>", "tensor<?x?xbf16>"};
  host_tensor value;
  if (literal_parse_type(spec.text, strcspn(spec.text, "="), &value) &&
      npy_data_size(&value) > MOST_BYTES)
    return;
  file_store files = {0};
  ir_context *ctx = ir_context_create(&c->diag);
  for (size_t i = 0; i < COUNT_OF(types); i++) {
    const ir_type *type;
    if (text_parse_type(ctx, types[i], NULL, &type) != KILN_OK) fuzz_fail(c, "no such type");
    if (fuzz_accepted(c, value_load(&files, &c->diag, spec, type, &value))) {
      check_text(c, &files, type, value);
      check_file(c, &value);
    }
    tensor_destroy(&value);
  }
  ir_context_destroy(ctx);
  file_store_destroy(&files);
}
