// tables.c: finds a source op's row. Only a name that a file uses gets a definition, so a context
// that reads no source op pays nothing for them, and scripts cannot ask for one.
#include "core/import/source/translator.h"

extern const front_end stablehlo_front_end, onnx_front_end, iree_front_end;
const front_end *const front_ends[] = {&stablehlo_front_end, &onnx_front_end, &iree_front_end,
                                       NULL};

static bool has_prefix(const char *name, const char *prefix) {
  return prefix && strncmp(name, prefix, strlen(prefix)) == 0;
}

const front_end *front_end_of(const char *name) {
  for (const front_end *const *f = front_ends; *f; f++)
    for (size_t i = 0; i < COUNT_OF((*f)->prefixes); i++)
      if (has_prefix(name, (*f)->prefixes[i])) return *f;
  return NULL;
}

static const source_op *row_named(const front_end *f, const char *name) {
  for (const source_family *const *family = f->families; *family; family++)
    for (const source_op *row = (*family)->ops; row->name; row++)
      if (str_equal(row->name, name)) return row;
  return NULL;
}

static const ir_op_def *define(ir_context *ctx, const front_end *f, const char *name) {
  const source_op *row = row_named(f, name);
  const char *modern = name;
  if (!row && has_prefix(name, f->old_prefix)) {
    modern = arena_format(ctx->memory, "%s%s", f->new_prefix, name + strlen(f->old_prefix));
    row = row_named(f, modern);
  }
  ir_op_def *def = ARENA_NEW(ctx->memory, ir_op_def);
  def->name = ir_intern(ctx, name, strlen(name));
  def->traits = IR_TRAIT_SOURCE | IR_TRAIT_GENERIC_FORM |
                (str_equal(modern, f->terminator) ? IR_TRAIT_TERMINATOR : IR_TRAIT_EFFECT);
  def->syntax = f->syntax;
  def->row = row;
  return def;
}

const ir_op_def *source_def(ir_context *ctx, const char *name) {
  const ir_op_def *def = byte_map_get(&ctx->source_ops, name, strlen(name));
  const front_end *f = def ? NULL : front_end_of(name);
  if (!f) return def;
  def = define(ctx, f, name);
  *byte_map_slot(ctx->memory, &ctx->source_ops, name, strlen(name)) = (void *)def;
  return def;
}

int64_t source_find_word(const char *list, const char *word, size_t length) {
  for (int64_t position = 0; list && *list; position++) {
    size_t span = strcspn(list, " ");
    if (span == length && memcmp(list, word, length) == 0) return position;
    list += span + strspn(list + span, " ");
  }
  return -1;
}
