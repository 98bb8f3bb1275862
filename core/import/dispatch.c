// dispatch.c: turns the function of an IREE dispatch into one from tensors to tensors.
// A binding becomes an argument if it can be read and a result if it can be written. In between its
// contents are a value that each store replaces, so stores must be directly in the function. The
// order of arguments and results is described in docs/input.md.
#include "core/import/passes.h"
#include "core/ir/verify.h"
#include "core/ops/func.h"
#include "core/ops/iree.h"
#include "core/ops/linalg.h"
#include "core/ops/tensor.h"
#include "core/text/text.h"

#include <stdlib.h>

enum { MAX_PUSH_CONSTANTS = 1024 };

// Where a binding lies, in the order that decides its place in the signature.
typedef struct {
  int64_t argument; // That it belongs to; for a HAL binding, the number of arguments.
  int64_t set, number;
  int64_t offset; // In bytes. Dynamic ones come after all others, in the order of their values.
} binding_place;

typedef struct {
  binding_place place;
  iree_binding type;
  const ir_op *op;    // For messages.
  ir_values sizes;    // As last declared directly in the function.
  ir_value *contents; // NULL while nothing has been stored to a writeonly binding.
} binding;

typedef struct {
  importer *im;
  rewriter *rw;
  ir_context *ctx;
  ir_block *body;
  ir_values old_args;
  VEC(binding *) bindings;
  byte_map by_place;
  ptr_map by_value;
  ir_ops ops;              // The interface ops, in program order.
  ir_types constant_types; // By ordinal; NULL for one that is never loaded.
  ir_values constants;
} dispatch;

static kiln_status add_binding(dispatch *d, const ir_op *op, const ir_value *value,
                               binding_place place) {
  arena *scratch = d->ctx->scratch;
  iree_binding type;
  TRY(iree_binding_of(d->ctx, op, value->type, &type));
  void **slot = byte_map_slot(scratch, &d->by_place, &place, sizeof place);
  binding *b = *slot;
  if (!b) {
    *slot = b = arena_copy(scratch, &(binding){place, type, op}, 1, sizeof *b);
    VEC_PUSH(scratch, d->bindings, b);
  }
  if (b->type.tensor != type.tensor)
    return diag_error(d->ctx->diag, op->loc, "using one binding as both %s and %s is not supported",
                      text_of_type(d->ctx, b->type.tensor), text_of_type(d->ctx, type.tensor));
  b->type.readable |= type.readable;
  b->type.writable |= type.writable;
  ptr_map_put(scratch, &d->by_value, value, b);
  return KILN_OK;
}

static int64_t offset_order(ir_values offset) {
  int64_t bytes = 0;
  if (!offset.count || arith_constant_int(offset.at[0], &bytes)) return bytes;
  return INT64_MAX / 2 + (int64_t)offset.at[0]->id;
}

static kiln_status add_subspan(dispatch *d, const ir_op *op) {
  if (import_op_is(op, IREE_HAL_SUBSPAN))
    return add_binding(d, op, ir_result(op),
                       (binding_place){(int64_t)d->old_args.count,
                                       ir_op_attr(op, "set") ? ir_op_int(op, "set") : 0,
                                       ir_op_int(op, "binding"),
                                       offset_order(ir_op_segment(op, 0))});
  const ir_value *buffer = ir_operand(op, 0);
  if (buffer->block != d->body)
    return diag_error(d->ctx->diag, op->loc, "the binding must be an argument of the function");
  return add_binding(d, op, ir_result(op),
                     (binding_place){(int64_t)buffer->index,
                                     .offset = offset_order(SPAN_PART(op->operands, 1, 1))});
}

// Makes room for the push constants that the op's layout declares, and for the one that it loads.
static kiln_status add_constants(dispatch *d, const ir_op *op) {
  static const char field[] = "constants";
  const ir_attr *layout = ir_op_attr(op, "layout");
  const char *text = layout && layout->kind == IR_ATTR_OPAQUE ? strstr(layout->text, field) : NULL;
  int64_t count =
      text ? strtoll(text + strlen(field) + strspn(text + strlen(field), " ="), NULL, 10) : 0;
  int64_t ordinal = import_op_is(op, IREE_PUSH_CONSTANT) ? ir_op_int(op, "ordinal") : -1;
  if (count > MAX_PUSH_CONSTANTS || ordinal >= MAX_PUSH_CONSTANTS)
    return diag_error(d->ctx->diag, op->loc, "a dispatch can have at most %d push constants",
                      MAX_PUSH_CONSTANTS);
  while ((int64_t)d->constant_types.count < max_i64(count, ordinal + 1))
    VEC_PUSH(d->ctx->scratch, d->constant_types, NULL);
  if (ordinal < 0) return KILN_OK;

  const ir_type **type = &d->constant_types.at[ordinal];
  if (*type && *type != ir_result(op)->type)
    return diag_error(d->ctx->diag, op->loc, "push constant %" PRId64 " was loaded as %s before",
                      ordinal, text_of_type(d->ctx, *type));
  *type = ir_result(op)->type;
  return KILN_OK;
}

static bool is_access(const ir_op *op) {
  return import_op_is(op, IREE_LOAD) || import_op_is(op, IREE_STORE);
}

static bool is_tie(const ir_op *op) {
  return import_op_is(op, "flow.dispatch.tie_shape") || import_op_is(op, "flow.tensor.tie_shape");
}

// The binding that a subspan, `tie_shape`, load or store is about, or NULL.
static binding *binding_of(const dispatch *d, const ir_op *op) {
  return ptr_map_get(&d->by_value, is_access(op) ? iree_access_binding(op) : ir_result(op));
}

static kiln_status collect_op(dispatch *d, ir_op *op) {
  bool is_hal = import_op_is(op, IREE_HAL_SUBSPAN),
       is_constant = import_op_is(op, IREE_PUSH_CONSTANT);
  bool is_subspan = is_hal || import_op_is(op, IREE_STREAM_SUBSPAN);
  if (!is_subspan && !is_constant && !is_access(op) && !is_tie(op)) return KILN_OK;
  VEC_PUSH(d->ctx->scratch, d->ops, op);
  if (is_hal || is_constant) TRY(add_constants(d, op));
  if (is_constant) return KILN_OK;
  if (is_subspan) TRY(add_subspan(d, op));
  if (is_tie(op))
    ptr_map_put(d->ctx->scratch, &d->by_value, ir_result(op),
                ptr_map_get(&d->by_value, ir_operand(op, 0)));

  if (!binding_of(d, op))
    return diag_error(d->ctx->diag, op->loc,
                      "this binding must come straight from an argument or a subspan");
  if (import_op_is(op, IREE_STORE) && op->block != d->body)
    return diag_error(d->ctx->diag, op->loc,
                      "a store to a binding inside '%s' is not supported; give kiln the dispatch "
                      "as it was before IREE tiled it",
                      ir_parent(op)->def->name);
  return KILN_OK;
}

static int compare_places(const void *left, const void *right) {
  binding_place a = (*(binding *const *)left)->place, b = (*(binding *const *)right)->place;
  const int64_t fields[][2] = {
      {a.argument, b.argument}, {a.set, b.set}, {a.number, b.number}, {a.offset, b.offset}};
  for (size_t i = 0; i < COUNT_OF(fields); i++)
    if (fields[i][0] != fields[i][1]) return fields[i][0] < fields[i][1] ? -1 : 1;
  return 0;
}

static kiln_status collect_interface(dispatch *d) {
  ir_op *func = d->im->func;
  for (size_t i = 0; i < d->old_args.count; i++)
    if (iree_is_binding(d->old_args.at[i]->type))
      TRY(add_binding(d, func, d->old_args.at[i], (binding_place){(int64_t)i}));
  IR_WALK (op, func)
    if (ir_has_trait(op, IR_TRAIT_GENERIC_FORM)) TRY(collect_op(d, op));
  if (d->bindings.count)
    qsort((void *)d->bindings.at, d->bindings.count, sizeof *d->bindings.at, compare_places);
  return KILN_OK;
}

// Adds the new arguments behind the old ones, of which only bindings are still used afterwards.
static void add_arguments(dispatch *d) {
  size_t next = 0;
  for (size_t i = 0; i <= d->old_args.count; i++) {
    ir_value *old = i < d->old_args.count ? d->old_args.at[i] : NULL;
    if (old && old->type->kind != IR_TYPE_OPAQUE)
      rewriter_replace_uses(d->rw, old, rewriter_add_arg(d->rw, d->body, old->type));
    for (size_t k = 0; !old && k < d->constant_types.count; k++) {
      const ir_type *type = d->constant_types.at[k];
      VEC_PUSH(d->ctx->scratch, d->constants,
               rewriter_add_arg(d->rw, d->body, type ? type : ir_type_int(d->ctx, 32)));
    }
    for (; next < d->bindings.count && d->bindings.at[next]->place.argument == (int64_t)i; next++) {
      binding *b = d->bindings.at[next];
      if (b->type.readable) b->contents = rewriter_add_arg(d->rw, d->body, b->type.tensor);
    }
  }
}

static void declare_sizes(dispatch *d, binding *b, const ir_op *op) {
  ir_values sizes = iree_declared_sizes(op);
  if (op->block == d->body) b->sizes = VEC_COPY(d->ctx->scratch, sizes);
  if (!b->contents) return;
  const char *what = b->contents->block ? arena_format(d->ctx->scratch, "input %zu",
                                                       b->contents->index - d->old_args.count)
                                        : "the binding";
  require_declared_sizes(d->im, b->contents, b->type.tensor, sizes, what);
}

static bool covers_binding(ir_context *ctx, const binding *b, const ir_op *access) {
  syms shape = sym_mixed(ctx, b->type.tensor->shape, iree_declared_sizes(access));
  return ir_rank(iree_access_part(access)) == shape.count &&
         slice_equal(iree_access_box(ctx, access), slice_from_origin(ctx, shape));
}

// What is never stored to a writeonly binding reads as zero.
static ir_value *contents_of(dispatch *d, const binding *b) {
  if (b->contents) return b->contents;
  ir_value *zero = arith_bits(d->rw, b->type.tensor->element, 0);
  ir_value *empty = rewriter_build_value(d->rw, IR_TENSOR_EMPTY, b->type.tensor, b->sizes);
  return ir_result(linalg_fill(d->rw, zero, empty));
}

// A slice of the binding with the sizes of the load or store, as its attributes spell them.
static kiln_status build_slice(dispatch *d, const ir_op *access, ir_op_kind kind, ir_values leading,
                               const ir_type *type, ir_value **out) {
  ir_context *ctx = d->ctx;
  int_span old = ir_op_ints(access, IR_SEGMENTS), segments = SPAN_PART(old, 0, leading.count);
  for (size_t i = leading.count + 1; i < old.count; i++) { // All but the declared sizes.
    VEC_PUSH(ctx->scratch, segments, old.at[i]);
    VEC_APPEND(ctx->scratch, leading, ir_op_segment(access, i));
  }
  const ir_attr *attrs =
      ir_dict_with(ctx, access->attrs, IR_SEGMENTS, ir_attr_ints(ctx, 32, segments));
  *out = ir_result(
      rewriter_build(d->rw, &(ir_op_state){kind, .operands = leading, .types = TYPES(type),
                                           .attrs = attrs->entries}));
  return ir_verify_op(ctx, (*out)->op);
}

// The type that a slice op must give the part; IREE also allows one that is more or less static.
static const ir_type *part_type(ir_context *ctx, const ir_op *access) {
  int_span shape, sizes = ir_op_ints(access, "static_sizes");
  iree_access_kept_dims(ctx, access, &shape);
  for (size_t i = 0; i < shape.count; i++) shape.at[i] = sizes.at[shape.at[i]];
  return ir_type_tensor(ctx, shape, iree_access_part(access)->type->element);
}

static kiln_status rewrite_load(dispatch *d, const binding *b, ir_op *load) {
  ir_value *part = b->contents;
  if (!covers_binding(d->ctx, b, load))
    TRY(build_slice(d, load, IR_TENSOR_EXTRACT_SLICE, VALUES(b->contents), part_type(d->ctx, load),
                    &part));
  part = tensor_cast(d->rw, part, ir_result(load)->type);
  rewriter_replace_uses(d->rw, ir_result(load), part);
  return ir_is(part->op, IR_TENSOR_CAST) ? ir_verify_op(d->ctx, part->op) : KILN_OK;
}

static kiln_status rewrite_store(dispatch *d, binding *b, const ir_op *store) {
  ir_value *part = iree_access_part(store);
  if (covers_binding(d->ctx, b, store) &&
      ir_shapes_compatible(part->type->shape, b->type.tensor->shape)) {
    require_declared_sizes(d->im, part, b->type.tensor, b->sizes, "the stored tensor");
    b->contents = tensor_cast(d->rw, part, b->type.tensor);
    return KILN_OK;
  }
  part = tensor_cast(d->rw, part, part_type(d->ctx, store));
  return build_slice(d, store, IR_TENSOR_INSERT_SLICE, VALUES(part, contents_of(d, b)),
                     b->type.tensor, &b->contents);
}

static kiln_status rewrite_op(dispatch *d, ir_op *op) {
  if (import_op_is(op, IREE_PUSH_CONSTANT)) {
    rewriter_replace_uses(d->rw, ir_result(op), d->constants.at[ir_op_int(op, "ordinal")]);
    return KILN_OK;
  }
  binding *b = binding_of(d, op);
  rewriter_before(d->rw, op);
  declare_sizes(d, b, op);
  if (!is_access(op)) return KILN_OK;
  return op->results.count ? rewrite_load(d, b, op) : rewrite_store(d, b, op);
}

static kiln_status return_bindings(dispatch *d) {
  ir_op *ret = d->body->last;
  ir_values results = VEC_COPY(d->ctx->scratch, ret->operands);
  rewriter_before(d->rw, ret);
  for (size_t i = 0; i < d->bindings.count; i++) {
    const binding *b = d->bindings.at[i];
    if (!b->type.writable) continue;
    if (!b->contents && !b->sizes.count && !ir_shape_is_static(b->type.tensor->shape))
      return diag_error(d->ctx->diag, b->op->loc,
                        "a writeonly %s is never stored to, so its sizes are unknown",
                        text_of_type(d->ctx, b->type.tensor));
    VEC_PUSH(d->ctx->scratch, results, contents_of(d, b));
  }
  rewriter_set_operands(d->rw, ret, results);
  return KILN_OK;
}

static kiln_status check_unused(ir_context *ctx, const ir_value *value) {
  if (!value->uses) return KILN_OK;
  const ir_op *user = ir_users(ctx, value).at[0];
  return diag_error(ctx->diag, user->loc, "'%s' cannot take a value of type %s", user->def->name,
                    text_of_type(ctx, value->type));
}

static kiln_status erase_interface(dispatch *d) {
  for (size_t i = d->ops.count; i-- > 0;) {
    if (d->ops.at[i]->results.count) TRY(check_unused(d->ctx, ir_result(d->ops.at[i])));
    rewriter_erase_op(d->rw, d->ops.at[i]);
  }
  for (size_t i = d->old_args.count; i-- > 0;) {
    TRY(check_unused(d->ctx, d->old_args.at[i]));
    rewriter_erase_value(d->rw, d->old_args.at[i]);
  }
  rewriter_set_attr(d->rw, d->im->func, "arg_attrs", NULL);
  rewriter_set_attr(d->rw, d->im->func, "res_attrs", NULL);
  func_update_type(d->rw, d->im->func);
  return KILN_OK;
}

kiln_status import_dispatch(importer *im) {
  ir_block *body = ir_body(im->func);
  dispatch d = {im, im->rw, im->ctx, body, VEC_COPY(im->ctx->scratch, body->args)};
  TRY(collect_interface(&d));
  if (!d.bindings.count && !d.ops.count) return KILN_OK;
  add_arguments(&d);
  for (size_t i = 0; i < d.ops.count; i++) TRY(rewrite_op(&d, d.ops.at[i]));
  TRY(return_bindings(&d));
  return erase_interface(&d);
}
