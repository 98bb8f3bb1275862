// lower.c: translates a function that has source ops, op by op, into new ops in front of the old
// ones, which then go. Other ops are copied with their types made signless. What each op became is
// verified at once, so the next lowering can rely on its operands. Takes time linear in the output.
#include "core/import/builders/builders.h"
#include "core/import/source/translator.h"
#include "core/ir/verify.h"
#include "core/ops/func.h"
#include "core/ops/scf.h"

// Values

static void bind(translator *t, ir_values written, ir_values leaves) {
  arena *memory = &t->im->memory;
  for (size_t i = 0, first = 0; i < written.count; i++) {
    ir_values *own = ARENA_NEW(memory, ir_values);
    *own = VEC_COPY(memory, SPAN_PART(leaves, first, source_leaf_count(written.at[i]->type)));
    ptr_map_put(memory, &t->lowered, written.at[i], own);
    first += own->count;
  }
}

// False if an op that makes one of them has failed, and left nothing in its place.
static bool look_up(translator *t, ir_values written, ir_values *leaves) {
  *leaves = (ir_values){0};
  for (size_t i = 0; i < written.count; i++) {
    const ir_values *own = ptr_map_get(&t->lowered, written.at[i]);
    if (!own) return false;
    VEC_APPEND(t->im->ctx->scratch, *leaves, *own);
  }
  return true;
}

ir_value *source_lowered(lowering *l, ir_value *written) {
  ir_values leaves;
  return look_up(l->translator, VALUES(written), &leaves) && leaves.count == 1 ? leaves.at[0]
                                                                               : NULL;
}

// So that the users of a failed op get to say what is wrong with them. A small tensor of integers
// gets none: its users would only complain that they do not know its elements.
static void bind_stand_ins(translator *t, ir_values written) {
  rewriter *rw = t->im->rw;
  for (size_t i = 0; i < written.count; i++) {
    const ir_type *type = source_signless(rw->ctx, written.at[i]->type);
    if (ir_holds_floats(type) || (ir_holds_numbers(type) && !elements_are_few(type)))
      bind(t, VALUES(written.at[i]),
           VALUES(rewriter_build_value(rw, IR_UB_POISON, type, (ir_values){0})));
  }
}

static bool can_cast(const ir_value *value, const ir_type *type) {
  return value && type && value->type->kind == type->kind &&
         value->type->element == type->element &&
         ir_shapes_compatible(value->type->shape, type->shape);
}

ir_value *source_cast(lowering *l, ir_value *value, const ir_type *type) {
  if (can_cast(value, type)) return tensor_cast(l->rw, value, type);
  (void)source_error(l, "has %s where it needs %s",
                     value ? text_of_type(l->ctx, value->type) : "none",
                     type ? text_of_type(l->ctx, type) : "none");
  return value;
}

// `value` with each extent static that its own type, its sizes or `declared` knows.
static ir_value *refine(lowering *l, ir_value *value, const ir_type *declared) {
  if (value && !declared->shape.count && front_end_of(l->op->def->name)->writes_unknown_rank_as_0)
    declared = ir_type_with_element(l->ctx, value->type, declared->element);
  if (!can_cast(value, declared) || !ir_is_tensor(declared)) return source_cast(l, value, declared);
  int_span shape = VEC_COPY(l->scratch, value->type->shape);
  for (size_t dim = 0; dim < shape.count; dim++) {
    if (shape.at[dim] != IR_DYNAMIC) continue;
    const sym *size = sym_extent(l->ctx, value, dim);
    shape.at[dim] = declared->shape.at[dim];
    if (shape.at[dim] != IR_DYNAMIC)
      require(l->im, CMPI_EQ, size, sym_int(l->ctx, shape.at[dim]),
              "dimension %zu of the result of %s has size {0}, but its type says {1}", dim,
              l->op->def->name);
    else if (!sym_stays_operand(size))
      shape.at[dim] = size->constant;
  }
  return tensor_cast(l->rw, value, ir_type_tensor(l->ctx, shape, declared->element));
}

// Ops

static ir_op *first_after(const rewriter *rw, const ir_op *previous) {
  return previous ? previous->next : rw->point.block->first;
}

static kiln_status verify_built(lowering *l, const ir_op *previous) {
  for (const ir_op *op = first_after(l->rw, previous); op != l->rw->point.before; op = op->next) {
    if (ir_verify(l->ctx, op) == KILN_OK) continue;
    diag_note(l->ctx->diag, NULL, "that op is part of what '%s' becomes", l->op->def->name);
    return KILN_REFUSED;
  }
  return KILN_OK;
}

static kiln_status lower_source_op(lowering *l) {
  const source_op *row = l->op->def->row;
  ir_point point = l->rw->point;
  const ir_op *previous = ir_point_previous(point);
  l->row = row->row;
  l->results = VEC_NEW(l->scratch, ir_values, l->types.count);
  kiln_status status = row->lower(l);
  l->rw->point = point;
  l->rw->loc = l->op->loc;
  TRY(status);
  SOURCE_CHECK(l);
  TRY(verify_built(l, previous));
  SOURCE_REQUIRE(l, l->results.count == l->types.count, "gives %zu results, but its type has %zu",
                 l->results.count, l->types.count);
  l->results = VEC_COPY(l->scratch, l->results);
  for (size_t i = 0; i < l->results.count; i++) {
    if (!l->types.at[i]) {
      l->results.at[i] = NULL;
      continue;
    }
    SOURCE_REQUIRE(l, l->results.at[i], "with a result %zu is not supported", i);
    ir_value *result = refine(l, l->results.at[i], l->types.at[i]);
    SOURCE_CHECK(l);
    l->results.at[i] = source_as_scalars(l, result);
  }
  return KILN_OK;
}

static bool lower_ops(translator *t, const ir_op *first, const ir_op *end);

// A function's result whose rank was unknown when it was written has the rank that it turns out to.
static ir_value *as_written(lowering *l, size_t operand) {
  ir_value *value = l->operands.at[operand];
  const ir_type *type = source_signless(l->ctx, l->written_operands.at[operand]);
  if (value && ir_is(l->op, IR_FUNC_RETURN) && !type->shape.count) return value;
  return source_cast(l, value, type);
}

static kiln_status copy_op(lowering *l) {
  const ir_op *op = l->op;
  ir_op_state state = {.def = op->def, .types = l->types};
  for (size_t i = 0; i < l->operands.count; i++)
    VEC_PUSH(l->scratch, state.operands, as_written(l, i));
  for (size_t i = 0; i < l->types.count; i++) SOURCE_REQUIRE(l, l->types.at[i], "cannot give none");
  SOURCE_CHECK(l);
  state.attrs = VEC_COPY(l->scratch, op->attrs->entries);
  for (size_t i = 0; i < state.attrs.count; i++)
    state.attrs.at[i].value = source_signless_attr(l->ctx, state.attrs.at[i].value);

  ir_op *copy = rewriter_build(l->rw, &state);
  l->results = copy->results;
  ir_point outside = l->rw->point;
  for (size_t i = 0; i < op->regions.count && !l->failed; i++) {
    ir_types types = source_region_types(l, i);
    for (size_t k = 0; k < types.count; k++)
      ir_block_add_arg(l->ctx, copy->regions.at[i], types.at[k]);
    bind(l->translator, op->regions.at[i]->args, copy->regions.at[i]->args);
    rewriter_at_end(l->rw, copy->regions.at[i]);
    l->failed |= !lower_ops(l->translator, op->regions.at[i]->first, NULL);
  }
  l->rw->point = outside;
  SOURCE_CHECK(l);
  return KILN_OK;
}

static bool lower_op(translator *t, const ir_op *op) {
  ir_context *ctx = t->im->ctx;
  lowering l = {t->im, t->im->rw, ctx, ctx->scratch, op, .translator = t};
  l.rw->loc = op->loc;
  l.written_operands = source_flatten_all(ctx, op->operands);
  l.written_results = source_flatten_all(ctx, op->results);
  l.types = source_signless_all(ctx, l.written_results);
  bool done = !ptr_map_get(&t->refused, op) && look_up(t, op->operands, &l.operands) &&
              (ir_has_trait(op, IR_TRAIT_SOURCE) ? lower_source_op(&l) : copy_op(&l)) == KILN_OK;
  if (done)
    bind(t, op->results, l.results);
  else
    bind_stand_ins(t, op->results);
  return done;
}

static bool lower_ops(translator *t, const ir_op *first, const ir_op *end) {
  bool done = true;
  for (const ir_op *op = first; op != end; op = op->next) {
    arena_mark mark = arena_save(t->im->ctx->scratch);
    done &= lower_op(t, op);
    arena_restore(t->im->ctx->scratch, mark);
  }
  return done;
}

// Regions

static bool has_scalar_regions(const lowering *l) {
  return front_end_of(l->op->def->name)->takes_scalars;
}

static bool fits_region(const lowering *l, const ir_type *type) {
  if (!type || !ir_has_trait(l->op, IR_TRAIT_SOURCE)) return type != NULL;
  return has_scalar_regions(l) ? ir_is_scalar(type) : ir_is_tensor(type);
}

ir_types source_region_types(lowering *l, size_t region) {
  ir_types types = source_flatten_all(l->ctx, l->op->regions.at[region]->args);
  for (size_t i = 0; i < types.count; i++) {
    if (fits_region(l, types.at[i])) continue;
    (void)source_error(l, "cannot have that type as argument %zu of region %zu", i, region);
    types.at[i] = ir_type_tensor(l->ctx, (int_span){0}, ir_type_index(l->ctx));
  }
  return source_signless_all(l->ctx, types);
}

kiln_status source_inline_region(lowering *l, size_t region, ir_values args, ir_values *yielded) {
  const ir_block *block = l->op->regions.at[region];
  ir_types types = source_region_types(l, region);
  SOURCE_REQUIRE(l, args.count == types.count, "needs %zu arguments in region %zu, not %zu",
                 args.count, region, types.count);
  args = VEC_COPY(l->scratch, args);
  for (size_t i = 0; i < args.count; i++) args.at[i] = refine(l, args.at[i], types.at[i]);
  SOURCE_CHECK(l);
  bind(l->translator, block->args, args);
  l->failed = !lower_ops(l->translator, block->first, block->last) ||
              !look_up(l->translator, block->last->operands, yielded);
  l->rw->loc = l->op->loc;
  for (size_t i = 0; i < yielded->count && !l->failed; i++)
    SOURCE_REQUIRE(l, yielded->at[i] && fits_region(l, yielded->at[i]->type),
                   "cannot have that type as result %zu of region %zu", i, region);
  SOURCE_CHECK(l);
  return KILN_OK;
}

// Leaves the ops from `previous` to the insertion point that `kept` needs, which must be scalar.
static kiln_status keep_scalar_ops(lowering *l, const ir_op *previous, ir_values kept) {
  ir_op *holder = scf_yield(l->rw, kept);
  for (ir_op *op = holder->previous, *next; op != previous; op = next) {
    next = op->previous;
    if (rewriter_erase_if_dead(l->rw, op)) continue;
    for (size_t i = 0; i < op->results.count; i++)
      if (!ir_is_scalar(op->results.at[i]->type))
        (void)source_error(l, "is supported only with a region that works on single elements");
  }
  rewriter_erase_op(l->rw, holder);
  SOURCE_CHECK(l);
  return KILN_OK;
}

kiln_status source_inline_scalars(lowering *l, size_t region, ir_values args, ir_values *yielded) {
  if (has_scalar_regions(l)) return source_inline_region(l, region, args, yielded);
  const ir_op *previous = ir_point_previous(l->rw->point);
  ir_types types = source_region_types(l, region);
  ir_values tensors = VEC_NEW(l->scratch, ir_values, args.count);
  for (size_t i = 0; i < args.count && i < types.count; i++) {
    SOURCE_REQUIRE(
        l, ir_shape_count(types.at[i]->shape) == 1 && types.at[i]->element == args.at[i]->type,
        "needs a single %s as argument %zu of region %zu, not %s",
        text_of_type(l->ctx, args.at[i]->type), i, region, text_of_type(l->ctx, types.at[i]));
    tensors.at[i] = build_from_elements(l->rw, types.at[i], VALUES(args.at[i]));
  }
  TRY(source_inline_region(l, region, tensors, yielded));
  for (size_t i = 0; i < yielded->count; i++) yielded->at[i] = source_scalar(l, yielded->at[i]);
  SOURCE_CHECK(l);
  return keep_scalar_ops(l, previous, *yielded);
}

// The function

static void add_arguments(translator *t, ir_values written) {
  rewriter *rw = t->im->rw;
  for (size_t i = 0; i < written.count; i++) {
    if (!source_type_is_supported(written.at[i]->type)) continue;
    ir_types types = source_flatten_all(rw->ctx, VALUES(written.at[i]));
    ir_values leaves = VEC_NEW(rw->scratch, ir_values, types.count);
    for (size_t k = 0; k < types.count; k++)
      if (types.at[k])
        leaves.at[k] =
            rewriter_add_arg(rw, ir_body(t->im->func), source_signless(rw->ctx, types.at[k]));
    bind(t, VALUES(written.at[i]), leaves);
  }
}

// Shape arithmetic and the users' unused results leave ops that nothing reads.
static void erase_dead_ops(rewriter *rw, const ir_op *func) {
  ir_ops ops = ir_nested_ops(rw->ctx, func);
  for (size_t i = ops.count; i--;)
    if (!ir_has_trait(ops.at[i], IR_TRAIT_TERMINATOR)) rewriter_erase_if_dead(rw, ops.at[i]);
}

static void note_unsigned_results(rewriter *rw, ir_op *func, ir_types written) {
  ir_types leaves = {0};
  for (size_t i = 0; i < written.count; i++) source_flatten(rw->ctx, written.at[i], &leaves);
  int_span positions = {0};
  for (size_t i = 0; i < leaves.count; i++)
    if (leaves.at[i] && leaves.at[i]->sign == IR_UNSIGNED)
      VEC_PUSH(rw->scratch, positions, (int64_t)i);
  if (positions.count)
    rewriter_set_attr(rw, func, FUNC_UNSIGNED, ir_attr_ints(rw->ctx, 64, positions));
}

static void update_signature(rewriter *rw, ir_op *func) {
  const ir_type *old = func_type(func);
  note_unsigned_results(rw, func, old->results);
  func_update_type(rw, func);
  if (old->inputs.count != func_type(func)->inputs.count)
    rewriter_set_attr(rw, func, "arg_attrs", NULL);
  if (old->results.count != func_type(func)->results.count)
    rewriter_set_attr(rw, func, "res_attrs", NULL);
}

kiln_status import_source_ops(importer *im) {
  if (!source_is_needed(im->func)) return KILN_OK;
  rewriter *rw = im->rw;
  translator t = {im, .elements = {rw, &im->memory}};
  source_survey(&t);

  ir_block *body = ir_body(im->func);
  ir_values old_args = VEC_COPY(rw->scratch, body->args);
  ir_op *first_old = body->first;
  add_arguments(&t, old_args);
  rewriter_before(rw, first_old);
  if (!lower_ops(&t, first_old, NULL) || t.failed) return KILN_REFUSED;

  while (!first_old->erased) rewriter_erase_op(rw, body->last);
  for (size_t i = old_args.count; i--;) rewriter_erase_value(rw, old_args.at[i]);
  source_settle_broadcasts(&t);
  erase_dead_ops(rw, im->func);
  update_signature(rw, im->func);
  rewriter_set_attr(rw, im->func, FUNC_CHECKED, NULL);
  return ir_verify(im->ctx, im->func);
}
