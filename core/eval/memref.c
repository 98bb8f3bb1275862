// memref.c: the memref ops. A view is checked against its source when it is made, so an access
// need only be checked against the view; `eval_admit` does the rest.
#include "core/eval/machine.h"

static kiln_status run_alloc(eval_step *step) {
  TRY(eval_allocate_sized(step, 0, step->number));
  eval_result(step)->array->storage->kind =
      ir_is(step->op, IR_MEMREF_ALLOC) ? STORAGE_HEAP : STORAGE_STACK;
  return KILN_OK;
}

static kiln_status run_dealloc(eval_step *step) {
  eval_storage *storage = eval_operand(step, 0)->storage;
  const eval_forall *loop = step->machine->forall;
  if (storage->kind != STORAGE_HEAP)
    return eval_error(step, "cannot free a buffer that no 'memref.alloc' made");
  if (storage->freed_by) {
    kiln_status status = eval_error(step, "the buffer is freed twice");
    diag_note(step->machine->ctx->diag, storage->freed_by->loc, "freed here");
    return status;
  }
  if (loop && storage->born < loop->this_trip)
    return eval_error(step, "'memref.dealloc' races: other trips can see the buffer");
  storage->freed_by = step->op;
  eval_discard(storage);
  return KILN_OK;
}

// Globals

typedef struct {
  const ir_op *op;
  eval_value *value; // NULL until it is first asked for.
} global;

static global *find_global(const eval_step *step) {
  eval_machine *machine = step->machine;
  if (!machine->globals.count) {
    IR_FOR_OPS (op, ir_body(ir_enclosing(step->op, IR_MODULE))) {
      if (!ir_is(op, IR_MEMREF_GLOBAL)) continue;
      const ir_attr *name = ir_op_attr(op, "sym_name");
      *byte_map_slot(&machine->memory, &machine->globals, name->text, name->length) =
          arena_copy(&machine->memory, &(global){.op = op}, 1, sizeof(global));
    }
  }
  return byte_map_get(&machine->globals, step->attr->text, step->attr->length);
}

// A global that is not constant starts each call from its initial value.
static kiln_status initialize_global(const eval_step *step, global *found) {
  const ir_type *type = ir_op_attr(found->op, "type")->type;
  const ir_attr *initial = ir_op_attr(found->op, "initial_value");
  bool constant = ir_op_attr(found->op, "constant") != NULL;
  found->value = eval_new_slot(step->machine, type);
  eval_array *array = found->value->array;
  if (initial && initial->kind == IR_ATTR_DENSE) {
    TRY(eval_dense(step, initial, array));
    if (!constant) TRY(eval_materialize(step, found->value, array));
  } else {
    TRY(eval_allocate(step, type->scalar, type->shape, step->number, array));
  }
  array->storage->kind = constant ? STORAGE_CONSTANT : STORAGE_GLOBAL;
  array->storage->born = 0;
  return KILN_OK;
}

static kiln_status run_get_global(eval_step *step) {
  global *found = find_global(step);
  if (!found->value) TRY(initialize_global(step, found));
  eval_assign(eval_result(step), found->value, false);
  return KILN_OK;
}

// Accesses and views

static kiln_status run_store(eval_step *step) {
  int64_t position[MAX_RANK];
  TRY(eval_position(step, 2, eval_operand(step, 1), position));
  eval_set(step, eval_operand(step, 1), position, step->operands.at[0]->scalar);
  return KILN_OK;
}

static kiln_status run_copy(eval_step *step) {
  const eval_array *from = eval_operand(step, 0), *to = eval_operand(step, 1);
  TRY(eval_check_same_shape(step, eval_shape(from), eval_shape(to)));
  eval_copy(step, to, from);
  return KILN_OK;
}

static kiln_status run_subview(eval_step *step) {
  eval_array box;
  TRY(eval_slice(step, 1, eval_operand(step, 0), &box));
  eval_share(eval_result(step)->array, &box);
  return KILN_OK;
}

static bool fits_storage(const eval_array *view) {
  int64_t count = eval_count(eval_shape(view));
  if (count <= 0) return count == 0;
  __int128_t lowest = view->offset, highest = view->offset;
  for (size_t d = 0; d < view->rank; d++)
    *(view->strides[d] < 0 ? &lowest : &highest) +=
        (__int128_t)(view->shape[d] - 1) * view->strides[d];
  return lowest >= 0 && highest < view->storage->count;
}

static kiln_status run_reinterpret_cast(eval_step *step) {
  eval_lists lists = {0};
  TRY(eval_slice_lists(step, 1, &lists));
  eval_array view = {eval_operand(step, 0)->storage, eval_result(step)->type->shape.count,
                     lists.offsets[0]};
  memcpy(view.shape, lists.sizes, sizeof view.shape);
  memcpy(view.strides, lists.strides, sizeof view.strides);
  if (!fits_storage(&view))
    return eval_error(step,
                      "'memref.reinterpret_cast' is out of bounds: offset %" PRId64
                      ", sizes %s and strides %s in a buffer of %" PRId64 " elements",
                      view.offset, eval_text(step, eval_shape(&view)),
                      eval_text(step, eval_strides(&view)), view.storage->count);
  eval_share(eval_result(step)->array, &view);
  return KILN_OK;
}

const eval_rule eval_memref_rules[IR_KIND_COUNT] = {
    [IR_MEMREF_ALLOC] = {run_alloc},
    [IR_MEMREF_ALLOCA] = {run_alloc},
    [IR_MEMREF_DEALLOC] = {run_dealloc},
    [IR_MEMREF_GET_GLOBAL] = {run_get_global, "name"},
    [IR_MEMREF_DIM] = {eval_dim},
    [IR_MEMREF_CAST] = {eval_alias},
    [IR_MEMREF_LOAD] = {eval_extract},
    [IR_MEMREF_STORE] = {run_store},
    [IR_MEMREF_COPY] = {run_copy},
    [IR_MEMREF_SUBVIEW] = {run_subview},
    [IR_MEMREF_EXPAND_SHAPE] = {eval_expand_shape, "static_output_shape"},
    [IR_MEMREF_COLLAPSE_SHAPE] = {eval_collapse_shape},
    [IR_MEMREF_REINTERPRET_CAST] = {run_reinterpret_cast},
    [IR_BUFFERIZATION_TO_BUFFER] = {eval_alias},
};
