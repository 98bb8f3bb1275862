// navigate.c: the methods that lead from ops and values to their neighbours.
#include "matchers/graph.h"
#include "matchers/query/query.h"

#define KEEP_DOC "Keeps only the ops that this name, matcher or predicate takes."
#define LOOKS_THROUGH                                                                              \
  " Looks through casts, slices, reshapes, `insert_slice` and the values that enter and leave "    \
  "loops, so tiling does not change the answer. Never gives constants, `tensor.empty`, "           \
  "`tensor.dim` or terminators."

static kiln_status nearest_match(ir_context *ctx, const matcher *m, ir_op *op, ir_ops *found) {
  // A script sees one function, and nothing around it.
  for (; !ir_is(op, IR_FUNC_FUNC) && ir_parent(op); op = ir_parent(op)) {
    bool matched = false;
    TRY(matcher_test(ctx, m, ir_parent(op), &matched));
    if (!matched) continue;
    VEC_PUSH(ctx->scratch, *found, ir_parent(op));
    break;
  }
  return KILN_OK;
}

static kiln_status parent(entry_call *call) {
  const matcher *m = NULL;
  TRY(matcher_from(call->ctx, call->args[0], &m));
  ir_ops found = {0};
  for (size_t i = 0; i < call->subject.count; i++)
    TRY(nearest_match(call->ctx, m, call->subject.at[i], &found));
  return query_return_matching(call, found, (datum){0});
}

const registry_entry query_parent_entry = {
    .name = "parent",
    .kind = ENTRY_QUERY,
    .group = "Navigation",
    .doc = "Goes to the op that encloses each op of the handle. The function has no parent.",
    .params = {{"what", PARAM_MATCHER, "Goes on outwards to the nearest op that this takes.",
                .optional = true}},
    .returns = "the enclosing ops, in program order",
    .example = "local loop = tile:parent(\"scf.forall\")",
    .apply = parent,
};

typedef ir_values values_of(ir_context *ctx, const ir_op *op);

static ir_values results_of(ir_context *ctx, const ir_op *op) {
  (void)ctx;
  return op->results;
}

static ir_values subject_values(entry_call *call, values_of *values) {
  ir_values all = {0};
  for (size_t i = 0; i < call->subject.count; i++)
    VEC_APPEND(call->scratch, all, values(call->ctx, call->subject.at[i]));
  return all;
}

// Returns those of `ops` that the handle does not hold itself.
static kiln_status return_others(entry_call *call, ir_ops ops) {
  ptr_map held = query_subject_set(call);
  ir_ops others = {0};
  for (size_t i = 0; i < ops.count; i++)
    if (!ptr_map_get(&held, ops.at[i])) VEC_PUSH(call->scratch, others, ops.at[i]);
  return query_return_matching(call, others, call->args[0]);
}

static kiln_status producers(entry_call *call) {
  return return_others(call, graph_producers(call->ctx, subject_values(call, graph_data)));
}

const registry_entry query_producers_entry = {
    .name = "producers",
    .kind = ENTRY_QUERY,
    .group = "Navigation",
    .doc = "Goes to the other ops that compute what the handle's ops use." LOOKS_THROUGH,
    .params = {{"what", PARAM_MATCHER, KEEP_DOC, .optional = true}},
    .returns = "the producers, in program order",
    .example = "matmul:producers(\"linalg.fill\"):fuse_into(rows)",
    .apply = producers,
};

static kiln_status producer(entry_call *call) {
  ir_op *op = NULL;
  TRY(query_one_op(call, &op));
  int64_t position = call->args[0].integer;
  if ((uint64_t)position > op->operands.count)
    return diag_error(call->diag, op->loc, "%s has no operand %" PRId64 "; it has %zu",
                      op->def->name, position, op->operands.count);
  entry_return_ops(call, graph_producers(call->ctx, VALUES(ir_operand(op, (size_t)position - 1))));
  return KILN_OK;
}

const registry_entry query_producer_entry = {
    .name = "producer",
    .kind = ENTRY_QUERY,
    .group = "Navigation",
    .doc = "Goes to what computes one operand of one op." LOOKS_THROUGH,
    .params = {{"operand", PARAM_POSITIVE, "Counted from 1: the inputs, then the inits."}},
    .returns = "the producer; none for an argument, several for a tensor made in pieces",
    .example = "local fill = matmul:producer(3)",
    .apply = producer,
};

static kiln_status consumers(entry_call *call) {
  return return_others(call, graph_consumers(call->ctx, subject_values(call, results_of)));
}

const registry_entry query_consumers_entry = {
    .name = "consumers",
    .kind = ENTRY_QUERY,
    .group = "Navigation",
    .doc = "Goes to the other ops that compute with the results of the handle's ops." LOOKS_THROUGH,
    .params = {{"what", PARAM_MATCHER, KEEP_DOC, .optional = true}},
    .returns = "the consumers, in program order",
    .example = "matmul:consumers(kiln.match.elementwise()):fuse_into(rows)",
    .apply = consumers,
};

static kiln_status users(entry_call *call) {
  return query_return_matching(call, graph_users(call->ctx, subject_values(call, results_of)),
                               call->args[0]);
}

const registry_entry query_users_entry = {
    .name = "users",
    .kind = ENTRY_QUERY,
    .group = "Navigation",
    .doc = "Goes to every op that has a result of the handle's ops as an operand. Unlike "
           "`consumers` it looks through nothing and leaves nothing out.",
    .params = {{"what", PARAM_MATCHER, KEEP_DOC, .optional = true}},
    .returns = "the users, in program order",
    .example = "local is_returned = #op:users(\"func.return\") > 0",
    .apply = users,
};

static kiln_status return_values(entry_call *call, ir_values values) {
  entry_return(call, datum_values(VEC_COPY(call->scratch, values)));
  return KILN_OK;
}

static kiln_status operands(entry_call *call) {
  ir_op *op = NULL;
  TRY(query_one_op(call, &op));
  return return_values(call, op->operands);
}

const registry_entry query_operands_entry = {
    .name = "operands",
    .kind = ENTRY_QUERY,
    .group = "Navigation",
    .doc = "Gives the operands of one op.",
    .returns = "a value handle with an entry for each operand, in order",
    .return_types = "kiln.Values",
    .example = "local rank = op:operands()[1]:type().rank",
    .apply = operands,
};

static kiln_status split_operands(entry_call *call, bool inits) {
  ir_op *op = NULL;
  TRY(query_one_op(call, &op));
  return return_values(call, graph_operands(call->ctx, op, inits));
}

static kiln_status inputs(entry_call *call) { return split_operands(call, false); }

const registry_entry query_inputs_entry = {
    .name = "inputs",
    .kind = ENTRY_QUERY,
    .group = "Navigation",
    .doc = "Gives the operands of one op that are not inits: a linalg op's `ins`.",
    .returns = "a value handle with an entry for each input, in order",
    .return_types = "kiln.Values",
    .example = "local bytes = matmul:inputs()[2]:type().bytes",
    .apply = inputs,
};

static kiln_status inits(entry_call *call) { return split_operands(call, true); }

const registry_entry query_inits_entry = {
    .name = "inits",
    .kind = ENTRY_QUERY,
    .group = "Navigation",
    .doc = "Gives the operands of one op that its results start from: a linalg op's `outs`.",
    .returns = "a value handle with an entry for each init, in order",
    .return_types = "kiln.Values",
    .example = "local accumulator = matmul:inits()[1]:type().element",
    .apply = inits,
};

static kiln_status results(entry_call *call) {
  return return_values(call, subject_values(call, results_of));
}

const registry_entry query_results_entry = {
    .name = "results",
    .kind = ENTRY_QUERY,
    .group = "Navigation",
    .doc = "Gives the results of the handle's ops.",
    .returns = "a value handle with an entry for each result, in order",
    .return_types = "kiln.Values",
    .example = "local shape = op:results()[1]:type().shape",
    .apply = results,
};

static kiln_status value_producer(entry_call *call) {
  entry_return_ops(call, graph_producers(call->ctx, call->values));
  return KILN_OK;
}

const registry_entry value_producer_entry = {
    .name = "producer",
    .kind = ENTRY_VALUE_QUERY,
    .group = "Values",
    .doc = "Goes to the ops that compute the values." LOOKS_THROUGH,
    .returns = "the producers, in program order",
    .example = "local fills = op:inits():producer()",
    .apply = value_producer,
};

static kiln_status value_consumers(entry_call *call) {
  return query_return_matching(call, graph_consumers(call->ctx, call->values), call->args[0]);
}

const registry_entry value_consumers_entry = {
    .name = "consumers",
    .kind = ENTRY_VALUE_QUERY,
    .group = "Values",
    .doc = "Goes to the ops that compute with the values." LOOKS_THROUGH,
    .params = {{"what", PARAM_MATCHER, KEEP_DOC, .optional = true}},
    .returns = "the consumers, in program order",
    .example = "local siblings = op:inputs()[1]:consumers()",
    .apply = value_consumers,
};

static kiln_status value_users(entry_call *call) {
  return query_return_matching(call, graph_users(call->ctx, call->values), call->args[0]);
}

const registry_entry value_users_entry = {
    .name = "users",
    .kind = ENTRY_VALUE_QUERY,
    .group = "Values",
    .doc = "Goes to every op that has one of the values as an operand.",
    .params = {{"what", PARAM_MATCHER, KEEP_DOC, .optional = true}},
    .returns = "the users, in program order",
    .example = "local is_unused = #argmax:results()[1]:users() == 0",
    .apply = value_users,
};
