// model.c: see model.h.
#include "test/fuzz/support/model.h"

#include "core/import/import.h"
#include "core/ir/verify.h"
#include "core/text/text.h"
#include "test/fuzz/support/seeds.h"

static const char *printed(arena *memory, ir_context *ctx, const ir_op *module, bool generic) {
  strbuf text = {0};
  text_print(ctx, module, &(text_options){.generic = generic}, &text);
  return strbuf_finish(&text, memory);
}

static const source_file *file_of(arena *memory, const char *text) {
  return arena_copy(memory, &(source_file){"printed", text, strlen(text)}, 1, sizeof(source_file));
}

// The custom form of a named op has no body, and so rightly loses what is unused there.
static bool has_unused_op_in_named_body(const ir_op *module) {
  IR_WALK (op, module)
    if (op->results.count && !op->results.at[0]->uses &&
        ir_has_trait(ir_parent(op), IR_TRAIT_STRUCTURED) &&
        !ir_is(ir_parent(op), IR_LINALG_GENERIC))
      return true;
  return false;
}

static void check_round_trip(fuzz_case *c, ir_context *ctx, const ir_op *module) {
  // It hides nothing, so it shows what the custom form has lost.
  const char *generic = printed(&c->memory, ctx, module, true);
  const char *forms[] = {printed(&c->memory, ctx, module, false), generic};
  for (size_t i = 0; i < COUNT_OF(forms); i++) {
    ir_op *again;
    if (text_parse(ctx, file_of(&c->memory, forms[i]), &again) != KILN_OK)
      fuzz_fail(c, "what was printed is refused:\n%s", forms[i]);
    if (forms[i] != generic && has_unused_op_in_named_body(module)) continue;
    fuzz_expect_same(c, "reading back", printed(&c->memory, ctx, again, true), generic);
  }
}

static bool has_source_ops(const ir_op *module) {
  for (const ir_op *op = module; op; op = ir_walk_next(op, module))
    if (ir_has_trait(op, IR_TRAIT_SOURCE)) return true;
  return false;
}

static void check_import(fuzz_case *c, rewriter *rw, ir_op *module) {
  if (!fuzz_accepted(c, import_module(rw, module))) return;
  if (ir_verify(rw->ctx, module) != KILN_OK) fuzz_fail(c, "import left invalid IR");
  check_round_trip(c, rw->ctx, module);
  const char *once = printed(&c->memory, rw->ctx, module, true);
  if (import_module(rw, module) != KILN_OK) fuzz_fail(c, "what was imported is refused");
  fuzz_expect_same(c, "importing again", printed(&c->memory, rw->ctx, module, true), once);
}

void model_check(fuzz_case *c) {
  ir_context *ctx = ir_context_create(&c->diag);
  rewriter *rw = rewriter_create(ctx);
  ir_op *module;
  if (fuzz_accepted(c, text_parse(ctx, &c->input, &module))) {
    if (!has_source_ops(module)) check_round_trip(c, ctx, module); // Those are only read.
    check_import(c, rw, module);
  }
  rewriter_destroy(rw);
  ir_context_destroy(ctx);
}

// Seeds and words

void model_add_op_names(void) {
  for (const ir_dialect *const *dialect = ir_dialects; *dialect; dialect++) {
    for (const ir_op_def *op = (*dialect)->ops; op->name; op++) fuzz_add_word(op->name, NULL);
    for (const ir_op_alias *alias = (*dialect)->aliases; alias && alias->old_name; alias++)
      fuzz_add_word(alias->old_name, NULL);
  }
}

static void add_source_op(arena *memory, const source_op *row) {
  const char *prefix = strstr(row->name, "onnx.") == row->name ? "torch.onnx." : "";
  fuzz_add_word(row->name, NULL);
  for (const char *at = row->attrs; at && *at; at += strspn(at, " ")) {
    int length = (int)strcspn(at, " ");
    fuzz_add_word(arena_format(memory, "%s%.*s", prefix, length, at), row->name);
    at += length;
  }
}

static bool is_for(const front_end *f, const char *model) {
  for (size_t i = 0; i < COUNT_OF(f->prefixes); i++)
    if (f->prefixes[i] && strstr(model, f->prefixes[i])) return true;
  return false;
}

static void add_both_forms(arena *memory, const char *model) {
  fuzz_add_seed(model, strlen(model));
  diag_engine diag = {0};
  ir_context *ctx = ir_context_create(&diag);
  ir_op *module;
  if (text_parse(ctx, file_of(memory, model), &module) == KILN_OK && !has_source_ops(module)) {
    const char *generic = printed(memory, ctx, module, true);
    fuzz_add_seed(generic, strlen(generic));
  }
  ir_context_destroy(ctx);
  diag_destroy(&diag);
}

static const front_end *front_end_with(const char *prefix) {
  const front_end *const *f = front_ends;
  while (!is_for(*f, prefix)) f++;
  return *f;
}

void model_prepare(arena *memory, const char *prefix) {
  const front_end *f = prefix ? front_end_with(prefix) : NULL;
  if (!f) model_add_op_names();
  for (size_t i = 0; f && f->families[i]; i++)
    for (const source_op *row = f->families[i]->ops; row->name; row++) add_source_op(memory, row);
  text_list models = fuzz_wants_seeds() ? seeds_all_models(memory) : (text_list){0};
  for (size_t i = 0; i < models.count; i++)
    if (f ? is_for(f, models.at[i])
          : !strstr(models.at[i], "hlo.") && !strstr(models.at[i], "onnx."))
      add_both_forms(memory, models.at[i]);
}
