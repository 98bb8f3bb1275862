// target_fields.c: the fields of `target` as scripts see them, for the interpreter and the manual
// alike.
#include "core/interp/target_fields.h"

#include "core/interp/dot_forms.h"

static datum list_dot_products(arena *a, const target_info *t) {
  datum names = datum_table();
  for (size_t i = 0; i < DOT_KIND_COUNT; i++)
    if (dot_form_is_native(&dot_forms[i], t))
      datum_push(a, &names, datum_string(dot_forms[i].name));
  return names;
}

target_fields target_describe(arena *a, const target_info *t) {
  const target_field fields[] = {
      {"kind", datum_string(t->kind == TARGET_CUDA ? "cuda" : "cpu"), "`\"cpu\"` or `\"cuda\"`."},
      {"arch", datum_string(t->arch),
       "`\"x86_64\"`, `\"aarch64\"`, or a GPU's, such as `\"sm_80\"`."},
      {"triple", datum_string(t->triple), "The target triple, as LLVM spells it."},
      {"cpu", datum_string(t->cpu), "The processor, as LLVM spells it."},
      {"features", datum_string(t->features), "The instruction sets, as LLVM spells them."},
      {"vector_bytes", datum_int(t->vector_bytes), "The width of a vector register."},
      {"vector_registers", datum_int(t->vector_registers), "How many of them there are."},
      {"has_fma", datum_bool(t->has_fma), "Whether a multiply and add can be one instruction."},
      {"has_masks", datum_bool(t->has_masks), "Whether vector instructions take masks."},
      {"dot_products", list_dot_products(a, t),
       "The forms of `use_dot_product` that the CPU has instructions for, the fastest first."},
      {"cache_line", datum_int(t->cache_line), "The length of a cache line, in bytes."},
      {"l1_bytes", datum_int(t->l1_bytes), "The size of the first-level data cache."},
      {"l2_bytes", datum_int(t->l2_bytes), "The size of the second-level cache."},
      {"l3_bytes", datum_int(t->l3_bytes), "The size of the third-level cache."},
      {"warp_size", datum_int(t->warp_size), "The threads in a GPU's warp; 0 on a CPU."},
      {"max_threads", datum_int(t->max_threads), "The most threads in a GPU's block."},
      {"shared_bytes", datum_int(t->shared_bytes), "The most shared memory of a GPU's block."},
      {"multiprocessors", datum_int(t->multiprocessors),
       "How many multiprocessors the architecture's flagship GPU has; 0 on a CPU."},
      {"allows_tf32", datum_bool(t->allows_tf32),
       "Whether `--allow=tf32` lets steps narrow f32 inputs."},
      {"exact", datum_bool(t->exact), "Whether `--exact` forbids reordering steps."},
  };
  return (target_fields){arena_copy(a, fields, COUNT_OF(fields), sizeof *fields), COUNT_OF(fields)};
}
