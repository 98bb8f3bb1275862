// random.c: random numbers, with the bits that XLA gives on a CPU. Both generators are those of
// Salmon et al., "Parallel random numbers: as easy as 1, 2, 3": a keyed hash of a counter, which
// gives a *block* of 32-bit words. Each element hashes its own block, so the op is elementwise, and
// fuses.
#include "core/import/stablehlo/hlo.h"

static ir_value *with_constant(rewriter *rw, ir_op_kind kind, ir_value *x, uint64_t constant) {
  return arith_binary(rw, kind, x, arith_bits(rw, x->type, constant));
}

// The low and the high word of each i64.
static ir_values split_words(rewriter *rw, ir_values wholes) {
  const ir_type *word = ir_type_int(rw->ctx, 32);
  ir_values words = {0};
  for (size_t i = 0; i < wholes.count; i++) {
    ir_value *high = with_constant(rw, IR_ARITH_SHRUI, wholes.at[i], 32);
    VEC_PUSH(rw->scratch, words, arith_cast(rw, IR_ARITH_TRUNCI, wholes.at[i], word));
    VEC_PUSH(rw->scratch, words, arith_cast(rw, IR_ARITH_TRUNCI, high, word));
  }
  return words;
}

static ir_value *widened(rewriter *rw, ir_value *x) {
  return arith_convert(rw, x, ir_type_int(rw->ctx, 64), true);
}

static ir_values join_words(rewriter *rw, ir_values words) {
  ir_values wholes = VEC_NEW(rw->scratch, ir_values, words.count / 2);
  for (size_t i = 0; i < wholes.count; i++) {
    ir_value *high = with_constant(rw, IR_ARITH_SHLI, widened(rw, words.at[2 * i + 1]), 32);
    wholes.at[i] = arith_binary(rw, IR_ARITH_ORI, widened(rw, words.at[2 * i]), high);
  }
  return wholes;
}

// Threefry-2x32, of 20 rounds. Both of these hash the block `x` in place.
static void threefry(rewriter *rw, ir_values key, ir_values x) {
  static const unsigned rotations[] = {13, 15, 26, 6, 17, 29, 16, 24};
  ir_value *parity = arith_binary(rw, IR_ARITH_XORI, key.at[0], key.at[1]);
  ir_value *keys[] = {key.at[0], key.at[1], with_constant(rw, IR_ARITH_XORI, parity, 0x1BD11BDA)};
  for (unsigned round = 0;; round++) {
    if (round % 4 == 0) {
      unsigned turn = round / 4;
      x.at[0] = arith_binary(rw, IR_ARITH_ADDI, x.at[0], keys[turn % 3]);
      x.at[1] = arith_binary(rw, IR_ARITH_ADDI, x.at[1],
                             with_constant(rw, IR_ARITH_ADDI, keys[(turn + 1) % 3], turn));
    }
    if (round == 20) return;
    x.at[0] = arith_binary(rw, IR_ARITH_ADDI, x.at[0], x.at[1]);
    ir_value *left = with_constant(rw, IR_ARITH_SHLI, x.at[1], rotations[round % 8]);
    ir_value *right = with_constant(rw, IR_ARITH_SHRUI, x.at[1], 32 - rotations[round % 8]);
    x.at[1] = arith_binary(rw, IR_ARITH_XORI, x.at[0], arith_binary(rw, IR_ARITH_ORI, left, right));
  }
}

// Philox-4x32, of 10 rounds.
static void philox(rewriter *rw, ir_values key, ir_values x) {
  static const uint32_t multipliers[] = {0xCD9E8D57, 0xD2511F53},
                        steps[] = {0x9E3779B9, 0xBB67AE85};
  for (uint32_t round = 0; round < 10; round++) {
    ir_value *words_in[] = {x.at[2], x.at[0]};
    for (size_t half = 0; half < 2; half++) {
      ir_value *product =
          with_constant(rw, IR_ARITH_MULI, widened(rw, words_in[half]), multipliers[half]);
      ir_values words = split_words(rw, VALUES(product));
      ir_value *mixed = arith_binary(rw, IR_ARITH_XORI, words.at[1], x.at[2 * half + 1]);
      uint32_t raise = round * steps[half];
      x.at[2 * half] = arith_binary(rw, IR_ARITH_XORI, mixed,
                                    with_constant(rw, IR_ARITH_ADDI, key.at[half], raise));
      x.at[2 * half + 1] = words.at[0];
    }
  }
}

typedef struct {
  void (*hash)(rewriter *rw, ir_values key, ir_values block);
  ir_value *key;     // An i64.
  ir_values counter; // One or two i64, the low one first.
} generator;

static ir_values advanced(rewriter *rw, ir_values counter, const sym *blocks) {
  ir_values sum = VEC_COPY(rw->scratch, counter);
  sum.at[0] = arith_binary(rw, IR_ARITH_ADDI, counter.at[0], widened(rw, sym_build(rw, blocks)));
  if (sum.count == 1) return sum;
  ir_value *carry = widened(rw, arith_cmpi(rw, CMPI_ULT, sum.at[0], counter.at[0]));
  sum.at[1] = arith_binary(rw, IR_ARITH_ADDI, counter.at[1], carry);
  return sum;
}

static ir_values hash_block(rewriter *rw, const generator *g, const sym *block) {
  ir_values words = split_words(rw, advanced(rw, g->counter, block));
  g->hash(rw, split_words(rw, VALUES(g->key)), words);
  return words;
}

// Which elements share a block: `count` neighbours in row-major order, or along `dim` if there is
// one.
typedef struct {
  int64_t count, dim;
} sharing;

static syms in_blocks(ir_context *ctx, syms list, sharing s, int64_t round_up) {
  list = VEC_COPY(ctx->scratch, list);
  list.at[s.dim] = sym_floordiv(ctx, sym_plus(ctx, list.at[s.dim], round_up), s.count);
  return list;
}

static const sym *block_count(rewriter *rw, syms shape, sharing s) {
  if (s.dim < 0) return sym_ceildiv(rw->ctx, build_product(rw, shape), s.count);
  return build_product(rw, in_blocks(rw->ctx, shape, s, s.count - 1));
}

// The 32 or 64 bits of the element that `nest` is at.
static ir_value *element_bits(rewriter *rw, const generator *g, open_nest nest, syms shape,
                              sharing s) {
  ir_context *ctx = rw->ctx;
  syms at = sym_of_all(ctx, nest_indices(rw, nest));
  const sym *along = s.dim < 0 ? build_row_major(rw, at, shape) : at.at[s.dim];
  const sym *block = s.dim < 0 ? sym_floordiv(ctx, along, s.count)
                               : build_row_major(rw, in_blocks(ctx, at, s, 0),
                                                 in_blocks(ctx, shape, s, s.count - 1));
  ir_values parts = hash_block(rw, g, block);
  if ((int64_t)parts.count > s.count) parts = join_words(rw, parts);
  ir_value *bits = parts.at[0], *place = sym_build(rw, sym_mod(ctx, along, s.count));
  for (size_t i = 1; i < parts.count; i++)
    bits = arith_select(rw, arith_cmpi(rw, CMPI_EQ, place, arith_index(rw, (int64_t)i)),
                        parts.at[i], bits);
  return bits;
}

// XLA pairs Threefry's words along the first even dimension, or else the longest.
static int64_t paired_dimension(lowering *l, syms shape) {
  int64_t longest = -1;
  for (size_t dim = 0; dim < shape.count; dim++) {
    if (!sym_is_constant(shape.at[dim]) && shape.count > 1)
      (void)source_error(l, "with THREE_FRY is supported only where the result's shape is static");
    if (sym_is_constant(shape.at[dim]) && shape.at[dim]->constant % 2 == 0) return (int64_t)dim;
    if (longest < 0 || shape.at[dim]->constant > shape.at[longest]->constant)
      longest = (int64_t)dim;
  }
  return longest;
}

// As i64, though it may come in halves.
static ir_values read_state(lowering *l) {
  ir_value *state = l->operands.at[0];
  int64_t count = ir_rank(state) == 1 ? state->type->shape.at[0] : 0;
  bool in_halves = state->type->element == ir_type_int(l->ctx, 32);
  if (in_halves ? count != 4 && count != 6
                : state->type->element != ir_type_int(l->ctx, 64) || count < 2 || count > 3)
    (void)source_error(l, "needs a state of 128 or 192 bits in ui64 or ui32, not %s",
                       text_of_type(l->ctx, l->written_operands.at[0]));
  ir_values parts = {0};
  for (int64_t i = 0; i < count && !l->failed; i++)
    VEC_PUSH(l->scratch, parts, tensor_extract(l->rw, state, VALUES(arith_index(l->rw, i))));
  return in_halves ? join_words(l->rw, parts) : parts;
}

static ir_value *write_state(lowering *l, ir_values state, ir_values counter) {
  const ir_type *type = l->operands.at[0]->type;
  for (size_t i = 0; i < counter.count && i + 1 < state.count; i++) state.at[i + 1] = counter.at[i];
  return build_from_elements(l->rw, type,
                             type->scalar.width == 32 ? split_words(l->rw, state) : state);
}

// The state is the key, then the counter. Philox's needs 128 bits, and may have the key as its top.
static kiln_status lower_bit_generator(lowering *l) {
  rewriter *rw = l->rw;
  const ir_type *type = l->types.at[1];
  bool is_threefry =
      source_choice(l, "rng_algorithm", "THREE_FRY PHILOX DEFAULT", SOURCE_NEEDED) == 0;
  ir_values state = read_state(l);
  SOURCE_REQUIRE(l, !ir_is_index(type->element), "cannot give elements of type index");
  SOURCE_REQUIRE(l, source_operand(l, 1) || ir_shape_is_static(type->shape),
                 "needs a static shape");
  syms shape =
      source_operand(l, 1) ? hlo_shape(l, 1, type->shape.count) : sym_ints(l->ctx, type->shape);
  sharing s = {(is_threefry ? 2 : 4) / (type->scalar.width > 32 ? 2 : 1), -1};
  if (is_threefry && s.count == 2) s.dim = paired_dimension(l, shape);
  SOURCE_CHECK(l);
  generator g = {is_threefry ? threefry : philox, state.at[0], SPAN_PART(state, 1, 1)};
  if (!is_threefry) VEC_PUSH(l->scratch, g.counter, state.at[2 % state.count]);

  open_nest nest = nest_elementwise(rw, (ir_values){0}, shape, type->element);
  ir_value *bits = element_bits(rw, &g, nest, shape, s);
  bits = arith_convert(rw, bits, ir_type_int(l->ctx, type->scalar.width), true);
  l->results.at[1] = nest_end(rw, nest, hlo_from_bits(rw, bits, type->element));
  l->results.at[0] = write_state(l, state, advanced(rw, g.counter, block_count(rw, shape, s)));
  return KILN_OK;
}

// `rng`, whose state is hidden

// From 0 up to, but not including, 1.
static ir_value *unit_interval(rewriter *rw, ir_value *bits) {
  const ir_type *f64 = ir_type_float(rw->ctx, DTYPE_F64);
  ir_value *top = arith_convert(rw, with_constant(rw, IR_ARITH_SHRUI, bits, 11), f64, false);
  return arith_binary(rw, IR_ARITH_MULF, top, arith_float(rw, f64, 0x1p-53));
}

// A normal number comes by the method of Box and Muller. A uniform one must not round up to `high`.
static ir_value *draw_float(rewriter *rw, ir_values bits, ir_value *low, ir_value *high,
                            bool is_normal) {
  ir_value *u = unit_interval(rw, bits.at[0]), *v = unit_interval(rw, bits.at[1]);
  ir_value *a = arith_convert(rw, low, u->type, false),
           *b = arith_convert(rw, high, u->type, false);
  const char *text =
      is_normal ? "a + b * sqrt(-2 * log1p(-u)) * cos(v * pi * 2)" : "a + (b - a) * u";
  ir_value *x = arith_convert(rw, FORMULA(rw, text, a, b, u, v), low->type, false);
  return is_normal ? x : FORMULA(rw, "x < high ? x : low", x, low, high);
}

static ir_value *draw_integer(rewriter *rw, ir_value *bits, ir_value *low, ir_value *high) {
  ir_value *range = widened(rw, arith_binary(rw, IR_ARITH_SUBI, high, low));
  ir_value *offset =
      formula_build(rw, formula_unsigned_if(true, FORMULA_OF("bits % max(range, 1)", bits, range)));
  return arith_binary(rw, IR_ARITH_ADDI, low, arith_convert(rw, offset, low->type, true));
}

// A function has no state, so each op has a key of its own, and every call draws the same numbers.
static kiln_status lower_rng(lowering *l) {
  rewriter *rw = l->rw;
  bool is_normal = source_choice(l, "rng_distribution", "UNIFORM NORMAL", SOURCE_NEEDED) == 1;
  ir_value *a = hlo_scalar(l, 0), *b = hlo_scalar(l, 1);
  syms shape = hlo_shape(l, 2, l->types.at[0]->shape.count);
  source_same_elements(l, VALUES(a, b));
  SOURCE_REQUIRE(l, !is_normal || ir_holds_floats(a->type), "needs floats for NORMAL");
  for (const ir_op *op = rw->point.block->parent; op; op = ir_parent(op))
    SOURCE_REQUIRE(
        l, !ir_has_trait(op, IR_TRAIT_LOOP | IR_TRAIT_STRUCTURED) && !ir_is(op, IR_SCF_WHILE),
        "is not supported in a loop, where it would repeat its numbers; use "
        "'stablehlo.rng_bit_generator'");
  const ir_type *whole = ir_type_int(l->ctx, 64);
  ir_value *zero = arith_bits(rw, whole, 0);
  generator g = {philox, arith_bits(rw, whole, l->op->id), VALUES(zero, zero)};
  open_nest nest = nest_elementwise(rw, (ir_values){0}, shape, a->type);
  const sym *position = build_row_major(rw, sym_of_all(l->ctx, nest_indices(rw, nest)), shape);
  ir_values bits = join_words(rw, hash_block(rw, &g, position));
  l->results.at[0] = nest_end(rw, nest,
                              ir_holds_floats(a->type) ? draw_float(rw, bits, a, b, is_normal)
                                                       : draw_integer(rw, bits.at[0], a, b));
  return KILN_OK;
}

static const source_op ops[] = {
    {"stablehlo.rng_bit_generator",
     lower_bit_generator,
     {1, 1},
     "rng_algorithm",
     .results = {2, 2}},
    {CUSTOM_CALL("stablehlo.dynamic_rng_bit_generator"),
     lower_bit_generator,
     {2, 2},
     "rng_algorithm",
     .results = {2, 2},
     .limits = "THREE_FRY with 32 bits or fewer, above rank 1"},
    {"stablehlo.rng", lower_rng, {3, 3}, "rng_distribution", .limits = "In a loop"},
    {0},
};

const source_family stablehlo_random = {"Random numbers", ops};
