// unit.c: see unit.h.
#include "backends/cpu/unit.h"

#include "backends/llvm/odd_rows.h"

kiln_status unit_begin(llvm_unit *u, ir_context *ctx, const target_info *target) {
  *u = (llvm_unit){.mark = arena_save(ctx->scratch)};
  kiln_status status = machine_init(&u->machine, ctx->diag, target);
  u->e = emitter_create(ctx, target, &u->memory, u->machine.module);
  return status;
}

kiln_status unit_optimize(llvm_unit *u) {
  TRY(machine_optimize(&u->machine));
  return split_odd_rows(&u->e) ? machine_verify(&u->machine) : KILN_OK;
}

void unit_end(llvm_unit *u) {
  if (!u->e.ctx) return;
  arena_restore(u->e.ctx->scratch, u->mark);
  emitter_destroy(&u->e);
  machine_destroy(&u->machine);
  arena_destroy(&u->memory);
}

static void copy_tables(const emitter *e, arena *memory, kernel *out, ir_ops *out_ops) {
  *out_ops = VEC_NEW(memory, ir_ops, e->sites.count);
  for (size_t i = 0; i < e->sites.count; i++) {
    emit_site site = e->sites.at[i];
    out_ops->at[i] = (ir_op *)site.op;
    const char *message = arena_string(memory, site.message, strlen(site.message));
    VEC_PUSH(memory, out->sites, (kernel_site){(uint32_t)i + 1, site.has_values, message});
  }
  for (size_t i = 0; i < e->constants.count; i++)
    VEC_PUSH(memory, out->constants, kernel_constant_of(e->constants.at[i]));
}

kiln_status unit_make_kernel(llvm_unit *u, const char *symbol, arena *memory, kernel *out,
                             ir_ops *out_ops) {
  assert(memory != u->e.ctx->scratch);
  TRY(unit_optimize(u));
  strbuf object = {0};
  kiln_status status = machine_generate(&u->machine, LLVMObjectFile, &object);
  if (status == KILN_OK) {
    *out = (kernel){arena_string(memory, symbol, strlen(symbol)),
                    arena_copy(memory, object.data, object.length, 1), object.length,
                    .took = u->machine.took};
    copy_tables(&u->e, memory, out, out_ops);
  }
  strbuf_destroy(&object);
  return status;
}
