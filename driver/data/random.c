// random.c: see random.h.
// Floats are uniform in [-1, 1). Dynamic extents are all one prime, so that they agree with each
// other and no tile divides them, unless a structured op ties one to a static extent.
#include "driver/data/random.h"

#include "backends/runtime/thread_pool.h"
#include "core/ops/func.h"
#include "core/ops/linalg.h"
#include "core/support/pages.h"
#include "core/support/split_mix.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

typedef struct {
  int64_t low, high; // Both included.
} int_range;

double random_fraction(uint64_t *state) { return (double)(split_mix(state) >> 11) * 0x1p-52 - 1; }

static uint64_t next_element(uint64_t *state, dtype type, int_range range) {
  if (dtype_is_float(type)) return scalar_from_float(type, random_fraction(state));
  uint64_t bits = split_mix(state);
  if (type.width == 1) return bits >> 63;
  return scalar_from_int(type,
                         range.low + (int64_t)(bits % (uint64_t)(range.high - range.low + 1)));
}

static bool restricts_integers(const ir_op *op) {
  switch (ir_kind(op)) {
  case IR_ARITH_INDEX_CAST:
  case IR_ARITH_INDEX_CASTUI: return op->results.at[0]->type->scalar.kind == DTYPE_INDEX;
  case IR_ARITH_SHLI:
  case IR_ARITH_SHRSI:
  case IR_ARITH_SHRUI: return true;
  default: return ir_has_trait(op, IR_TRAIT_ELEMENTWISE) && ir_has_trait(op, IR_TRAIT_MAY_TRAP);
  }
}

// Small and positive, where an integer may end up as an index, a divisor or a shift.
static const int_range SAFE_INTEGERS = {1, 3};

static int_range choose_integers(const ir_op *func) {
  IR_WALK (op, func)
    if (restricts_integers(op)) return SAFE_INTEGERS;
  return (int_range){-8, 8};
}

// The more dynamic dimensions an argument has, the smaller each is.
static int64_t choose_extent(ir_types types) {
  static const int64_t by_count[] = {37, 37, 37, 13, 7, 5, 3};
  size_t most = 0;
  for (size_t i = 0; i < types.count; i++) {
    size_t dynamic = 0;
    for (size_t dim = 0; dim < types.at[i]->shape.count; dim++)
      dynamic += types.at[i]->shape.at[dim] == IR_DYNAMIC;
    if (dynamic > most) most = dynamic;
  }
  return most < COUNT_OF(by_count) ? by_count[most] : 2;
}

// The static extent that this use of a value asks of one of its dimensions, or IR_DYNAMIC.
static int64_t extent_asked_by(const ir_use *use, size_t dim) {
  const ir_op *op = use->user;
  if (ir_is(op, IR_TENSOR_CAST)) return ir_result(op)->type->shape.at[dim];
  int64_t loop = linalg_is_structured(op) ? ir_map_dim_at(linalg_map(op, use->index), dim) : -1;
  if (loop < 0) return IR_DYNAMIC;
  size_t operand, source_dim;
  linalg_extent_source(op, (size_t)loop, &operand, &source_dim);
  return ir_operand(op, operand)->type->shape.at[source_dim];
}

static int_span choose_shape(ir_context *ctx, const ir_value *argument, int64_t extent) {
  int_span shape = VEC_COPY(ctx->scratch, argument->type->shape);
  for (size_t dim = 0; dim < shape.count; dim++) {
    if (shape.at[dim] != IR_DYNAMIC) continue;
    int64_t asked = IR_DYNAMIC;
    IR_FOR_USES (use, argument) asked = max_i64(asked, extent_asked_by(use, dim));
    shape.at[dim] = asked == IR_DYNAMIC ? extent : asked;
  }
  return shape;
}

// Whether an index argument is the size of something, rather than a place in it.
static bool is_an_extent(const ir_value *argument) {
  if (!ir_is_index(argument->type)) return false;
  IR_FOR_USES (use, argument)
    if (ir_is(use->user, IR_TENSOR_EMPTY) || ir_is(use->user, IR_MEMREF_ALLOC)) return true;
  return false;
}

int_span random_recipe(ir_context *ctx, const ir_op *func) {
  int64_t extent = choose_extent(func_type(func)->inputs);
  int_range integers = choose_integers(func);
  ir_values arguments = ir_body(func)->args;
  int_span recipe = {0};
  for (size_t i = 0; i < arguments.count; i++) {
    const ir_value *argument = arguments.at[i];
    int_range range = argument->type->scalar.kind == DTYPE_INDEX ? SAFE_INTEGERS : integers;
    if (is_an_extent(argument)) range = (int_range){extent, extent};
    VEC_APPEND(ctx->scratch, recipe, INTS(range.low, range.high));
    VEC_APPEND(ctx->scratch, recipe, choose_shape(ctx, argument, extent));
  }
  return recipe;
}

// Whether `given` keeps the static extents of the function's `own`, and has sound ranges.
static bool is_recipe_for(ir_types types, int_span own, const ir_attr *given) {
  if (!given || given->kind != IR_ATTR_INTS || given->ints.count != own.count) return false;
  const int64_t *at = given->ints.at;
  for (size_t i = 0; i < types.count; at += 2 + types.at[i++]->shape.count) {
    int_span shape = types.at[i]->shape;
    if (at[0] < INT32_MIN || at[0] > at[1] || at[1] > INT32_MAX ||
        !ir_shapes_compatible(shape, (int_span){(int64_t *)at + 2, shape.count}))
      return false;
  }
  return true;
}

// Filling

// Elements that lie within one huge page, so that no two threads wait for the same one.
typedef struct {
  dtype type;
  int_range range;
  uint64_t state;
  void *data;
  size_t count;
} block;

struct random_filling {
  arena memory;
  VEC(block) blocks;
  size_t bytes;
  atomic_size_t taken;
  pthread_t *helpers;
  size_t helper_count;
};

static void fill_block(block b) {
  if (b.type.kind == DTYPE_F32) // The same values, with no calls.
    for (size_t i = 0; i < b.count; i++) ((float *)b.data)[i] = (float)random_fraction(&b.state);
  else
    for (size_t i = 0; i < b.count; i++)
      scalar_store(b.type, b.data, i, next_element(&b.state, b.type, b.range));
}

static void *fill_blocks(void *user) {
  random_filling *f = user;
  for (size_t i = f->taken++; i < f->blocks.count; i = f->taken++) fill_block(f->blocks.at[i]);
  return NULL;
}

static void add_blocks(random_filling *f, const host_tensor *tensor, int_range range,
                       uint64_t *state) {
  char *at = tensor->data, *end = at + tensor_bytes(tensor);
  f->bytes += tensor_bytes(tensor);
  while (at < end) {
    size_t bytes =
        (size_t)min_i64(end - at, HUGE_PAGE_BYTES - (int64_t)((uintptr_t)at % HUGE_PAGE_BYTES));
    block b = {tensor->type, range, *state, at, bytes / dtype_size(tensor->type)};
    VEC_PUSH(&f->memory, f->blocks, b);
    *state = split_mix_skip(*state, b.count);
    at += bytes;
  }
}

// There are fewer helpers if the system refuses some.
static void start_helpers(random_filling *f, size_t threads) {
  size_t worthwhile = f->bytes / HUGE_PAGE_BYTES;
  size_t wanted = (threads ? threads : thread_pool_available_cpus()) - 1;
  f->helpers = ARENA_ARRAY(&f->memory, pthread_t, wanted);
  while (f->helper_count < wanted && f->helper_count < worthwhile &&
         pthread_create(&f->helpers[f->helper_count], NULL, fill_blocks, f) == 0)
    f->helper_count++;
}

kiln_status random_begin(ir_context *ctx, const ir_op *func, uint64_t seed, size_t threads,
                         host_tensor *arguments, random_filling **out) {
  random_filling *f = *out = memory_allocate(1, sizeof *f);
  ir_types types = func_type(func)->inputs;
  int_span recipe = random_recipe(ctx, func);
  const ir_attr *given = ir_dict_get(func->attrs, RANDOM_RECIPE);
  int64_t *at = is_recipe_for(types, recipe, given) ? given->ints.at : recipe.at;
  for (size_t i = 0; i < types.count; at += 2 + types.at[i++]->shape.count) {
    int_span shape = {at + 2, types.at[i]->shape.count};
    TRY(tensor_create(ctx->diag, types.at[i]->scalar, shape, &arguments[i]));
    add_blocks(f, &arguments[i], (int_range){at[0], at[1]}, &seed);
  }
  start_helpers(f, threads);
  return KILN_OK;
}

void random_finish(random_filling *f) {
  if (!f) return;
  fill_blocks(f);
  while (f->helper_count) pthread_join(f->helpers[--f->helper_count], NULL);
  arena_destroy(&f->memory);
  free(f);
}

void random_cancel(random_filling *f) {
  if (f) f->taken = f->blocks.count;
  random_finish(f);
}
