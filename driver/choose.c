// choose.c: see choose.h.
#include "driver/choose.h"

#include "core/ops/func.h"
#include "core/support/suggest.h"

static kiln_status refuse_choice(ir_context *ctx, const char *file, ir_ops functions,
                                 const char *name) {
  enum { MAX_LISTED = 10 };
  diag_engine *diag = ctx->diag;
  if (!functions.count) return diag_error(diag, NULL, "%s has no public function", file);
  strbuf names = {0};
  suggestion nearest = {.wanted = name};
  for (size_t i = 0; i < functions.count; i++) {
    if (name) suggestion_offer(&nearest, func_name(functions.at[i]));
    if (i <= MAX_LISTED)
      strbuf_printf(&names, "%s%s", i ? ", " : "",
                    i < MAX_LISTED ? func_name(functions.at[i]) : "...");
  }
  const char *list = strbuf_finish(&names, ctx->memory);
  if (!name)
    return diag_invalid(diag, NULL,
                        "%s has several public functions and no 'main'; choose one with "
                        "--function: %s",
                        file, list);
  if (nearest.best)
    return diag_invalid(diag, NULL, "%s has no public function '%s'; did you mean '%s'?", file,
                        name, nearest.best);
  return diag_invalid(diag, NULL, "%s has no public function '%s'; it has: %s", file, name, list);
}

kiln_status choose_function(ir_context *ctx, const char *file, ir_ops functions, const char *name,
                            ir_op **out) {
  for (size_t i = 0; i < functions.count; i++) {
    *out = functions.at[i];
    if ((!name && functions.count == 1) || str_equal(func_name(*out), name ? name : "main"))
      return KILN_OK;
  }
  return refuse_choice(ctx, file, functions, name);
}
