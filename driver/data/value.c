// value.c: see value.h. A file's elements are copied only if they are unaligned, in Fortran order,
// or integers that leave some bits of their storage unused.
#include "driver/data/value.h"

#include "driver/data/literal.h"
#include "driver/data/npy.h"

#include <stdlib.h>
#include <unistd.h>

void host_tensors_clear(host_tensors tensors) {
  for (size_t i = 0; i < tensors.count; i++) {
    tensor_destroy(&tensors.at[i]);
    tensors.at[i] = (host_tensor){0};
  }
}

// With a spare one, so that only a destroyed list is NULL.
host_tensors host_tensors_create(size_t count) {
  return (host_tensors){memory_allocate(count + 1, sizeof(host_tensor)), count};
}

void host_tensors_destroy(host_tensors *tensors) {
  host_tensors_clear(*tensors);
  free(tensors->at);
  *tensors = (host_tensors){0};
}

typedef struct {
  file_store *files;
  diag_engine *diag;
  value_spec spec;
  const ir_type *wanted;
} loader;

static int_span shape_of(const host_tensor *value) {
  return (int_span){(int64_t *)value->shape, value->rank};
}

static const char *type_text(const loader *l, const host_tensor *value) {
  strbuf text = {0};
  tensor_print_type(value, &text);
  return strbuf_finish(&text, &l->files->memory);
}

bool value_fits(const host_tensor *value, const ir_type *type) {
  return dtype_equal(value->type, type->scalar) &&
         ir_shapes_compatible(shape_of(value), type->shape);
}

kiln_status value_make_owned(diag_engine *diag, host_tensor *value) {
  if (value->owned) return KILN_OK;
  host_tensor borrowed = *value;
  TRY(tensor_create(diag, borrowed.type, shape_of(&borrowed), value));
  if (tensor_bytes(value)) memcpy(value->data, borrowed.data, tensor_bytes(value));
  return KILN_OK;
}

static dtype storage_of(dtype type) { return (dtype){DTYPE_INT, 8 * (unsigned)dtype_size(type)}; }

// Integers of one width are interchangeable, and one such as `i4` may come as its storage, `i8`.
static void adopt_integer_type(host_tensor *value, dtype wanted) {
  if (dtype_is_float(value->type) || dtype_is_float(wanted)) return;
  if (value->type.width == wanted.width || dtype_equal(value->type, storage_of(wanted)))
    value->type = wanted;
}

// Compiled code relies on the unused bits being zero, whatever the file held.
static kiln_status clear_unused_bits(const loader *l, host_tensor *value) {
  dtype type = value->type, storage = storage_of(type);
  if (type.width == storage.width) return KILN_OK;
  for (size_t i = 0, count = tensor_count(value); i < count; i++) {
    uint64_t stored = scalar_load(storage, value->data, i);
    if (stored >> type.width == 0) continue;
    int64_t number = scalar_to_int(storage, stored);
    uint64_t bits = scalar_from_int(type, number);
    if (scalar_to_int(type, bits) != number)
      return diag_invalid(l->diag, l->spec.where,
                          "element %zu is %" PRId64 ", which does not fit in i%u", i, number,
                          type.width);
    TRY(value_make_owned(l->diag, value));
    scalar_store(storage, value->data, i, bits);
  }
  return KILN_OK;
}

// `declared` may be NULL.
static kiln_status load_npy(const loader *l, const source_file *file, const host_tensor *declared,
                            host_tensor *out) {
  TRY(npy_read(l->diag, l->spec.where, file, out));
  dtype element = declared ? declared->type : l->wanted->scalar;
  adopt_integer_type(out, element);
  if (element.kind == DTYPE_BF16 && dtype_equal(out->type, storage_of(element)))
    out->type = element;
  if (declared &&
      !(dtype_equal(out->type, element) && int_span_equal(shape_of(out), shape_of(declared))))
    return diag_invalid(l->diag, l->spec.where, "'%s' holds %s, not %s", file->name,
                        type_text(l, out), type_text(l, declared));
  return KILN_OK;
}

static kiln_status load_raw(const loader *l, const source_file *file, const host_tensor *declared,
                            host_tensor *out) {
  if (!declared)
    return diag_invalid(l->diag, l->spec.where,
                        "'%s' is not a .npy file; for raw bytes give their type, as in 3x4xf32=@%s",
                        file->name, file->name);
  int64_t size = npy_data_size(declared);
  if (size < 0)
    return diag_invalid(l->diag, l->spec.where, "%s is too large", type_text(l, declared));
  if ((size_t)size != file->length)
    return diag_invalid(l->diag, l->spec.where, "%s takes %" PRId64 " bytes, but '%s' has %zu",
                        type_text(l, declared), size, file->name, file->length);
  *out = *declared;
  out->data = (void *)file->text;
  return KILN_OK;
}

static const char *find_file(const loader *l, const char *path) {
  if (!l->spec.folder || *path == '/' || access(path, F_OK) == 0) return path;
  const char *beside = arena_format(&l->files->memory, "%s/%s", l->spec.folder, path);
  return access(beside, F_OK) == 0 ? beside : path;
}

static kiln_status load_file(const loader *l, const char *path, const host_tensor *declared,
                             host_tensor *out) {
  const source_file *file;
  TRY(file_map(l->files, l->diag, find_file(l, path), l->spec.where, &file));
  bool is_npy = path_has_suffix(path, ".npy") || path_has_suffix(path, ".npz") ||
                (!declared && npy_has_magic(file));
  TRY((is_npy ? load_npy : load_raw)(l, file, declared, out));
  return (uintptr_t)out->data % TENSOR_ALIGNMENT ? value_make_owned(l->diag, out) : KILN_OK;
}

static kiln_status load_literal(const loader *l, const char *elements, const host_tensor *declared,
                                host_tensor *out) {
  TRY(tensor_create(l->diag, declared->type, shape_of(declared), out));
  return literal_parse_elements(l->diag, l->spec.where, elements, out);
}

static kiln_status load_as_written(const loader *l, host_tensor *out) {
  const char *text = l->spec.text;
  if (*text == '@') return load_file(l, text + 1, NULL, out);
  size_t head = strcspn(text, "=");
  const char *rest = text + head + (text[head] == '=');
  rest += strspn(rest, " \t");
  host_tensor declared;
  if (literal_parse_type(text, head, &declared))
    return *rest == '@' ? load_file(l, rest + 1, &declared, out)
                        : load_literal(l, rest, &declared, out);
  if (path_has_suffix(text, ".npy") && !text[head])
    return diag_invalid(l->diag, l->spec.where, "a file is given with '@' in front: @%s", text);
  if (text[head])
    return diag_invalid(l->diag, l->spec.where, "'%.*s' is not a type such as 2x3xf32", (int)head,
                        text);
  if (l->wanted->shape.count || !text[strspn(text, " \t,[]")])
    return diag_invalid(l->diag, l->spec.where,
                        "expected a value such as @x.npy, 2x2xf32=1,2,3,4 or 2x2xf32=@x.bin");
  return load_literal(l, text, &(host_tensor){.type = l->wanted->scalar}, out);
}

kiln_status value_load(file_store *files, diag_engine *diag, value_spec spec, const ir_type *wanted,
                       host_tensor *out) {
  loader l = {files, diag, spec, wanted};
  *out = (host_tensor){0};
  TRY(load_as_written(&l, out));
  adopt_integer_type(out, wanted->scalar);
  return clear_unused_bits(&l, out);
}
