// structure.c: the methods that describe loops, maps and what a structured op computes, so
// that a strategy can work out its sizes.
#include "core/analysis/bounds.h"
#include "core/ops/scf.h"
#include "core/text/text.h"
#include "matchers/combiner.h"
#include "matchers/contraction.h"
#include "matchers/convolution.h"
#include "matchers/loop_names.h"
#include "matchers/query/query.h"

// `size` is NULL if nothing is known.
static datum loop_record(ir_context *ctx, size_t loop, const char *kind, const sym *size) {
  arena *a = ctx->scratch;
  datum record = datum_table();
  datum_set(a, &record, "name", datum_string(loop_plain_name(ctx, loop)));
  datum_set(a, &record, "kind", datum_string(kind));
  int64_t n = 0;
  bool constant = size && bounds_constant(ctx, size, &n);
  if (constant) datum_set(a, &record, "size", datum_int(max_i64(n, 0)));
  if (constant || (size && bounds_upper(ctx, size, &n)))
    datum_set(a, &record, "bound", datum_int(max_i64(n, 0)));
  return record;
}

static void add_loop(arena *a, datum *loops, datum record) {
  datum_push(a, loops, record);
  datum_set(a, loops, datum_get(record, "name").string, record);
  datum role = datum_get(record, "role");
  if (datum_given(role)) datum_set(a, loops, role.string, record);
}

static datum structured_loops(ir_context *ctx, const ir_op *op) {
  datum loops = datum_table();
  loop_set reducing = linalg_reducing_loops(op);
  for (size_t i = 0; i < linalg_loop_count(op); i++) {
    const char *kind = loop_set_has(reducing, i) ? "reduction" : "parallel";
    datum record = loop_record(ctx, i, kind, linalg_extent(ctx, op, i));
    const char *role = loop_role(op, i);
    if (role) datum_set(ctx->scratch, &record, "role", datum_string(role));
    add_loop(ctx->scratch, &loops, record);
  }
  return loops;
}

static datum explicit_loops(ir_context *ctx, const ir_op *op) {
  datum loops = datum_table();
  for (size_t i = 0; i < loop_ivs(op).count; i++) {
    int64_t step = 0;
    const sym *trips = NULL;
    if (loop_counts_indices(op)) {
      loop_range range = loop_range_of(ctx, op, i);
      if (bounds_constant(ctx, range.step, &step) && step > 0)
        trips = sym_ceildiv(ctx, sym_sub(ctx, range.upper, range.lower), step);
    }
    datum record = loop_record(ctx, i, ir_is(op, IR_SCF_FORALL) ? "parallel" : "sequential", trips);
    if (trips) datum_set(ctx->scratch, &record, "step", datum_int(step));
    add_loop(ctx->scratch, &loops, record);
  }
  return loops;
}

static kiln_status loops(entry_call *call) {
  ir_op *op = NULL;
  TRY(query_one_op(call, &op));
  bool is_loop = ir_has_trait(op, IR_TRAIT_LOOP);
  if (!is_loop) TRY(query_structured_op(call, &op));
  entry_return(call, is_loop ? explicit_loops(call->ctx, op) : structured_loops(call->ctx, op));
  return KILN_OK;
}

const registry_entry query_loops_entry = {
    .name = "loops",
    .kind = ENTRY_QUERY,
    .group = "Inspection",
    .doc = "Describes the loops of one structured op, `scf.for` or `scf.forall`. The list is in "
           "loop order, and also has each loop under its name and its role.\n\n"
           "| Field | Meaning |\n|---|---|\n"
           "| `name` | `\"d0\"`, `\"d1\"` and so on |\n"
           "| `role` | `\"b\"`, `\"m\"`, `\"n\"` or `\"k\"` where only this loop has that role |\n"
           "| `kind` | `\"reduction\"` if two trips can write one element, else `\"parallel\"`; "
           "`\"sequential\"` for `scf.for` |\n"
           "| `size` | the number of trips, if it is constant |\n"
           "| `bound` | the most trips that there can be, if that is known, as for a tile |\n"
           "| `step` | of `scf.for` and `scf.forall`, if it is constant |",
    .returns = "a record for each loop",
    .return_types = "table<integer|string, { name: string, role: string?, kind: string, "
                    "size: integer?, bound: integer?, step: integer? }>",
    .example = "local depth = matmul:loops().k.size or 256",
    .apply = loops,
};

static datum loop_names(ir_context *ctx, loop_set set) {
  datum names = datum_table();
  for (size_t loop = 0; loop < MAX_LOOPS; loop++)
    if (loop_set_has(set, loop))
      datum_push(ctx->scratch, &names, datum_string(loop_plain_name(ctx, loop)));
  return names;
}

// Of several loops in a sum, as in a window, prefers one that has more than one trip, then a
// parallel one, then the innermost. -1 if there is none.
static int64_t contiguous_loop(ir_context *ctx, const ir_op *op, size_t operand) {
  const ir_map *map = linalg_map(op, operand);
  int_span shape = ir_operand(op, operand)->type->shape;
  size_t dim = shape.count;
  while (dim && shape.at[dim - 1] == 1) dim--;
  int64_t factors[MAX_LOOPS], offset = 0, best = -1;
  if (!dim || !affine_as_linear(map->results.at[dim - 1], map->dims, factors, &offset)) return -1;
  int best_merit = 0;
  for (size_t loop = 0; loop < map->dims; loop++) {
    bool elsewhere = false; // As on a diagonal.
    for (size_t outer = 0; outer + 1 < dim; outer++)
      elsewhere |= affine_uses_dim(map->results.at[outer], loop);
    if (factors[loop] != 1 || elsewhere) continue;
    int merit = (sym_is(linalg_extent(ctx, op, loop), 1) ? 0 : 2) +
                (loop_set_has(linalg_reducing_loops(op), loop) ? 0 : 1);
    if (merit < best_merit) continue;
    best = (int64_t)loop;
    best_merit = merit;
  }
  return best;
}

static datum loop_or_false(ir_context *ctx, int64_t loop) {
  return loop < 0 ? datum_bool(false) : datum_string(loop_plain_name(ctx, (size_t)loop));
}

static datum map_record(ir_context *ctx, const ir_op *op, size_t operand) {
  arena *a = ctx->scratch;
  const ir_map *map = linalg_map(op, operand);
  datum record = datum_table(), dims = datum_table(), uses = datum_table();
  for (size_t i = 0; i < map->results.count; i++)
    datum_push(a, &dims, loop_or_false(ctx, ir_map_dim_at(map, i)));
  datums used = loop_names(ctx, loops_used_by(map)).items;
  for (size_t i = 0; i < used.count; i++) datum_set(a, &uses, used.at[i].string, datum_bool(true));
  datum_set(a, &record, "text", datum_string(text_of_map(ctx, map)));
  datum_set(a, &record, "loops", dims);
  datum_set(a, &record, "uses", uses);
  datum_set(a, &record, "projection", datum_bool(ir_map_is_projected_permutation(map)));
  int64_t contiguous = contiguous_loop(ctx, op, operand);
  if (contiguous >= 0) datum_set(a, &record, "contiguous", loop_or_false(ctx, contiguous));
  return record;
}

static kiln_status maps(entry_call *call) {
  ir_op *op = NULL;
  TRY(query_structured_op(call, &op));
  datum list = datum_table();
  for (size_t i = 0; i < op->operands.count; i++)
    datum_push(call->scratch, &list, map_record(call->ctx, op, i));
  entry_return(call, list);
  return KILN_OK;
}

const registry_entry query_maps_entry = {
    .name = "maps",
    .kind = ENTRY_QUERY,
    .group = "Inspection",
    .doc = "Describes how one structured op indexes each operand.\n\n"
           "| Field | Meaning |\n|---|---|\n"
           "| `text` | the map: `\"(d0, d1) -> (d1)\"` |\n"
           "| `loops` | for each dimension of the operand its loop, or `false` for any other "
           "expression: `{ \"d1\" }` |\n"
           "| `uses` | the set of loops that appear in any way: `{ d1 = true }` |\n"
           "| `contiguous` | the loop, if any, that walks with stride 1 the last dimension whose "
           "size is not 1; in a window, the parallel one |\n"
           "| `projection` | whether each dimension is a loop, and each a different one |",
    .returns = "a record for each operand: the inputs, then the inits",
    .return_types = "{ text: string, loops: (string|false)[], uses: table<string, boolean>, "
                    "contiguous: string?, projection: boolean }[]",
    .example = "local lanes_along = op:maps()[1].contiguous",
    .apply = maps,
};

static kiln_status list_combiners(entry_call *call) {
  ir_op *op = NULL;
  TRY(query_structured_op(call, &op));
  reduction_analysis analysis = {0};
  if (!combiner_analyze(call->ctx, op, &analysis)) {
    entry_return(call, (datum){0});
    entry_return(call, datum_string(analysis.reason));
    return KILN_OK;
  }
  datum list = datum_table();
  for (size_t i = 0; i < analysis.results.count; i++) {
    const combiner *c = &analysis.results.at[i];
    datum record = datum_table();
    datum_set(call->scratch, &record, "kind", datum_string(combiner_name(c->kind)));
    datum_set(call->scratch, &record, "reorders", datum_bool(c->reorders));
    datum_set(call->scratch, &record, "commutes", datum_bool(combiner_commutes(c)));
    datum_push(call->scratch, &list, record);
  }
  entry_return(call, list);
  return KILN_OK;
}

const registry_entry query_combiners_entry = {
    .name = "combiners",
    .kind = ENTRY_QUERY,
    .group = "Inspection",
    .doc =
        "Says how one structured op accumulates each result. `kind` is `\"add\"`, "
        "`\"multiply\"`, `\"max\"`, `\"min\"`, `\"and\"`, `\"or\"`, `\"xor\"`, `\"argmax\"`, "
        "`\"argmin\"`, `\"declared\"`, or `\"none\"` for a result that is not reduced. `reorders` "
        "says whether another order can round differently. `commutes` is false for a declared "
        "combiner whose elements may be grouped, but not change places.",
    .returns = "a record for each result; or `nil` and the reason why the order cannot change",
    .return_types = "{ kind: string, reorders: boolean, commutes: boolean }[]?, string?",
    .example = "if op:combiners() then op:split_reduction(\"d1\", 16) end",
    .apply = list_combiners,
};

static kiln_status contraction_roles(entry_call *call) {
  ir_op *op = NULL;
  TRY(query_one_op(call, &op));
  contraction c;
  datum roles = {0};
  if (contraction_analyze(op, &c)) {
    roles = datum_table();
    datum_set(call->scratch, &roles, "b", loop_names(call->ctx, c.batch));
    datum_set(call->scratch, &roles, "m", loop_names(call->ctx, c.m));
    datum_set(call->scratch, &roles, "n", loop_names(call->ctx, c.n));
    datum_set(call->scratch, &roles, "k", loop_names(call->ctx, c.k));
  }
  entry_return(call, roles);
  return KILN_OK;
}

const registry_entry query_contraction_entry = {
    .name = "contraction",
    .kind = ENTRY_QUERY,
    .group = "Inspection",
    .doc = "Lists the loops of one contraction by role. `b` loops are in both inputs and the "
           "result, `m` in the first input and the result, `n` in the second input and the result, "
           "and `k` in both inputs only.",
    .returns = "a list of loop names for each role, or `nil` if the op is no contraction",
    .return_types = "{ b: string[], m: string[], n: string[], k: string[] }?",
    .example = "local is_matvec = #op:contraction().n == 0",
    .apply = contraction_roles,
};

static datum convolution_record(ir_context *ctx, const convolution *c) {
  arena *a = ctx->scratch;
  datum images = datum_table(), windows = datum_table();
  datum strides = datum_table(), dilations = datum_table(), record = datum_table();
  for (size_t i = 0; i < c->slide_count; i++) {
    datum_push(a, &images, loop_or_false(ctx, c->slides[i].image));
    datum_push(a, &windows, loop_or_false(ctx, c->slides[i].window));
    datum_push(a, &strides, datum_int(c->slides[i].stride));
    datum_push(a, &dilations, datum_int(c->slides[i].dilation));
  }
  datum_set(a, &record, "image", images);
  datum_set(a, &record, "window", windows);
  datum_set(a, &record, "strides", strides);
  datum_set(a, &record, "dilations", dilations);
  datum_set(a, &record, "batch", loop_names(ctx, c->batch));
  datum_set(a, &record, "input_channels", loop_names(ctx, c->input_channels));
  datum_set(a, &record, "output_channels", loop_names(ctx, c->output_channels));
  datum_set(a, &record, "depth", loop_names(ctx, c->depth));
  datum_set(a, &record, "filter", datum_int((int64_t)c->filter_operand + 1));
  datum_set(a, &record, "pooling", datum_bool(c->pooling));
  return record;
}

static kiln_status convolution_roles(entry_call *call) {
  ir_op *op = NULL;
  TRY(query_one_op(call, &op));
  convolution c;
  entry_return(call, convolution_analyze(op, &c) ? convolution_record(call->ctx, &c) : (datum){0});
  return KILN_OK;
}

const registry_entry query_convolution_entry = {
    .name = "convolution",
    .kind = ENTRY_QUERY,
    .group = "Inspection",
    .doc = "Lists the loops of one convolution or pooling by role.\n\n"
           "| Field | Meaning |\n|---|---|\n"
           "| `image`, `window`, `strides`, `dilations` | an entry for each dimension that is read "
           "at `stride * image + dilation * window`; `window` is `false` where there is none |\n"
           "| `batch` | loops in the image and the result; a pooling's channels too |\n"
           "| `input_channels` | in the image and the filter |\n"
           "| `output_channels` | in the filter and the result |\n"
           "| `depth` | in all three: the channels of a depthwise convolution, or groups |\n"
           "| `filter` | which input is the filter: 1 or 2 |\n"
           "| `pooling` | whether the filter only gives the window its shape |",
    .returns = "a record, or `nil` if the op is neither",
    .return_types = "{ image: string[], window: (string|false)[], strides: integer[], "
                    "dilations: integer[], batch: string[], input_channels: string[], "
                    "output_channels: string[], depth: string[], filter: integer, "
                    "pooling: boolean }?",
    .example = "conv:tile({ [conv:convolution().output_channels[1]] = 64 })",
    .apply = convolution_roles,
};
