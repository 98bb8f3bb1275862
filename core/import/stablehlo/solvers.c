// solvers.c: factorizations and triangular systems: StableHLO's own ops, and the calls of LAPACK
// that JAX writes in their place for a CPU.
#include "core/import/builders/matrices.h"
#include "core/import/stablehlo/hlo.h"

static ir_value *working_matrices(lowering *l, size_t operand) {
  ir_value *matrices = l->operands.at[operand];
  return build_with_element(l->rw, matrices, working_type(l->ctx, matrices->type), false);
}

static kiln_status factor_cholesky(lowering *l, bool lower) {
  source_holds_floats(l, 0);
  source_square(l, 0);
  SOURCE_CHECK(l);
  ir_value *root = build_cholesky(l->rw, working_matrices(l, 0), lower);
  l->results.at[0] = build_with_element(l->rw, root, l->operands.at[0]->type->element, false);
  return KILN_OK;
}

static kiln_status lower_cholesky(lowering *l) {
  return factor_cholesky(l, source_int(l, "lower", 0));
}

static kiln_status solve(lowering *l, triangular_form form) {
  syms shape = sym_shape(l->ctx, l->operands.at[0]);
  source_holds_floats(l, 0);
  source_same_elements(l, l->operands);
  source_square(l, 0);
  source_rank_in(l, 1, shape.count, shape.count);
  for (size_t dim = 0; dim < shape.count; dim++)
    if (dim != shape.count - 2 + form.left_side) source_extent_is(l, 1, dim, shape.at[dim]);
  SOURCE_CHECK(l);
  ir_value *a = working_matrices(l, 0), *b = working_matrices(l, 1);
  ir_value *x = build_triangular_solve(l->rw, a, b, form);
  l->results.at[0] = build_with_element(l->rw, x, l->operands.at[1]->type->element, false);
  return KILN_OK;
}

static kiln_status lower_triangular_solve(lowering *l) {
  triangular_form form = {
      source_int(l, "lower", SOURCE_NEEDED), source_int(l, "unit_diagonal", SOURCE_NEEDED),
      source_choice(l, "transpose_a", "NO_TRANSPOSE TRANSPOSE ADJOINT", SOURCE_NEEDED),
      source_int(l, "left_side", SOURCE_NEEDED)};
  return solve(l, form);
}

// LAPACK

// An option is the code of a letter.
static char option(lowering *l, const char *name, const char *letters) {
  int64_t code = source_int(l, name, SOURCE_NEEDED);
  if (code >= 'A' && code <= 'Z' && strchr(letters, (int)code)) return (char)code;
  (void)source_error(l, "needs the code of one of the letters %s as its '%s'", letters, name);
  return letters[0];
}

// The status of each matrix: 0, or the first place, from 1, where its diagonal `x` passes a test.
static ir_value *status_of(lowering *l, ir_value *matrices, const char *test) {
  rewriter *rw = l->rw;
  slice box = slice_all(l->ctx, matrices);
  size_t batch = box.sizes.count - 2;
  box.sizes.at[batch] = box.sizes.at[batch + 1] =
      sym_build_min(rw, box.sizes.at[batch], box.sizes.at[batch + 1]);
  int_span diagonal = dims_from(l->scratch, 0, batch + 2);
  diagonal.at[batch + 1] = (int64_t)batch;
  ir_maps maps = MAPS(ir_map_projection(l->ctx, batch + 1, diagonal),
                      ir_map_projection(l->ctx, batch + 1, SPAN_PART(diagonal, 0, batch)));
  const ir_type *type = ir_type_int(l->ctx, 32);
  ir_value *square = build_slice(rw, matrices, box);
  ir_value *zeros = build_filled(rw, SPAN_PART(box.sizes, 0, batch), arith_int(rw, type, 0));
  open_nest nest = nest_begin(rw, VALUES(square), VALUES(zeros), maps, loop_bit(batch));
  ir_value *x = nest.args.at[0], *status = nest.args.at[1], *fails = FORMULA(rw, test, x);
  ir_value *place = arith_convert(rw, linalg_index(rw, batch), type, false);
  return nest_end(rw, nest,
                  FORMULA(rw, "status == 0 & fails ? place + 1 : status", status, fails, place));
}

static kiln_status lower_potrf(lowering *l) {
  TRY(factor_cholesky(l, option(l, "uplo", "LU") == 'L'));
  l->results.at[1] = status_of(l, l->results.at[0], "!(x > 0)");
  return KILN_OK;
}

static kiln_status lower_trsm(lowering *l) {
  triangular_form form = {.lower = option(l, "uplo", "LU") == 'L'};
  form.unit_diagonal = option(l, "diag", "NU") == 'U';
  form.transposed = option(l, "trans_x", "NTC") != 'N';
  form.left_side = option(l, "side", "LR") == 'L';
  return solve(l, form);
}

static kiln_status lower_getrf(lowering *l) {
  source_holds_floats(l, 0);
  source_rank_in(l, 0, 2, MAX_RANK);
  SOURCE_CHECK(l);
  ir_values parts = build_lu(l->rw, l->operands.at[0], ir_type_int(l->ctx, 32));
  ir_value *rows = parts.at[1];
  open_nest nest =
      nest_elementwise(l->rw, VALUES(rows), sym_shape(l->ctx, rows), rows->type->element);
  ir_value *row = nest.args.at[0];
  l->results.at[0] = parts.at[0];
  l->results.at[1] = nest_end(l->rw, nest, FORMULA(l->rw, "row + 1", row));
  l->results.at[2] = status_of(l, parts.at[0], "x == 0");
  return KILN_OK;
}

// For f32 and f64.
#define LAPACK_ROWS(routine, ...)                                                                  \
  {CUSTOM_CALL("lapack_s" routine "_ffi"), __VA_ARGS__}, {                                         \
    CUSTOM_CALL("lapack_d" routine "_ffi"), __VA_ARGS__                                            \
  }

static const source_op ops[] = {
    {"stablehlo.cholesky", lower_cholesky, {1, 1}, "lower"},
    {"stablehlo.triangular_solve",
     lower_triangular_solve,
     {2, 2},
     "left_side lower unit_diagonal transpose_a"},
    LAPACK_ROWS("potrf", lower_potrf, {1, 1}, "uplo", .results = {2, 2}),
    LAPACK_ROWS("trsm", lower_trsm, {2, 2}, "uplo diag trans_x side"),
    LAPACK_ROWS("getrf", lower_getrf, {1, 1}, .results = {3, 3}),
    {0},
};

const source_family stablehlo_solvers = {"Factorizations", ops};
