// distribution.c: collectives and sharding, for a program that runs as one replica of one
// partition. An annotation changes no value however many devices it names. An op whose result would
// depend on other devices is refused.
#include "core/import/stablehlo/hlo.h"

static kiln_status require_one_device(lowering *l) {
  static const char *const counts[] = {"mhlo.num_replicas", "mhlo.num_partitions"};
  static const char *const lists[] = {"replica_groups", "source_target_pairs"};
  for (size_t i = 0; i < COUNT_OF(counts); i++) {
    const ir_attr *count = hlo_module_attr(l, counts[i]);
    SOURCE_REQUIRE(l, !count || count->kind != IR_ATTR_SCALAR || count->bits <= 1,
                   "is supported only on one device, but the module has %s = %" PRIu64, counts[i],
                   count->bits);
  }
  for (size_t i = 0; i < COUNT_OF(lists); i++) {
    int_span devices = source_table(l, lists[i], ANY_COUNT);
    for (size_t k = 0; k < devices.count; k++)
      SOURCE_REQUIRE(l, devices.at[k] <= 0,
                     "is supported only on one device, but its '%s' names device %" PRId64,
                     lists[i], devices.at[k]);
  }
  SOURCE_REQUIRE(l, source_int(l, "split_count", 1) == 1, "is supported only with split_count = 1");
  SOURCE_CHECK(l);
  return KILN_OK;
}

static kiln_status lower_device_id(lowering *l) {
  TRY(require_one_device(l));
  l->results.at[0] = source_tensor_of_sizes(l, SYMS(sym_int(l->ctx, 0)), l->types.at[0]);
  return KILN_OK;
}

static kiln_status lower_exchange(lowering *l) {
  TRY(require_one_device(l));
  return hlo_lower_identity(l);
}

// There is nothing to combine a value with, but the region's type may be wider.
static kiln_status lower_combination(lowering *l) {
  TRY(require_one_device(l));
  SOURCE_REQUIRE(l, l->operands.count == l->types.count, "needs a result for each operand");
  l->results = source_promoted(l, 0, l->types.count);
  return KILN_OK;
}

// A device that no one sends to gets zeros.
static kiln_status lower_permutation(lowering *l) {
  TRY(lower_exchange(l));
  ir_value *operand = l->operands.at[0];
  if (source_table(l, "source_target_pairs", 2).count) return KILN_OK;
  l->results = VEC_NEW(l->scratch, ir_values, 1);
  l->results.at[0] =
      build_filled(l->rw, sym_shape(l->ctx, operand), arith_bits(l->rw, operand->type->element, 0));
  return KILN_OK;
}

static kiln_status lower_region(lowering *l) {
  return source_inline_region(l, 0, l->operands, &l->results);
}

static kiln_status lower_manual_region(lowering *l) {
  TRY(require_one_device(l));
  return lower_region(l);
}

static kiln_status lower_nothing(lowering *l) {
  (void)l;
  return KILN_OK;
}

#define GROUPS "replica_groups channel_handle use_global_device_ids "
#define ONE_DEVICE .limits = "More than one device"

static const source_op ops[] = {
    {"stablehlo.replica_id", lower_device_id, ONE_DEVICE},
    {"stablehlo.partition_id", lower_device_id, ONE_DEVICE},
    {"stablehlo.all_reduce", lower_combination, ONE_OR_MORE, GROUPS, .results = ONE_OR_MORE,
     .regions = {1, 1}, ONE_DEVICE},
    {"stablehlo.reduce_scatter",
     lower_combination,
     {1, 1},
     GROUPS "scatter_dimension",
     .regions = {1, 1},
     ONE_DEVICE},
    {"stablehlo.cross-replica-sum", lower_exchange, {1, 1}, GROUPS, ONE_DEVICE},
    {"stablehlo.all_gather", lower_exchange, ONE_OR_MORE, GROUPS "all_gather_dim",
     .results = ONE_OR_MORE, ONE_DEVICE},
    {"stablehlo.all_to_all", lower_exchange, ONE_OR_MORE,
     GROUPS "split_dimension concat_dimension split_count", .results = ONE_OR_MORE, ONE_DEVICE},
    {"stablehlo.collective_broadcast", lower_exchange, {1, 1}, GROUPS, ONE_DEVICE},
    {"stablehlo.collective_permute",
     lower_permutation,
     {1, 1},
     "source_target_pairs channel_handle",
     ONE_DEVICE},
    {"sdy.manual_computation", lower_manual_region, ANY_NUMBER,
     "in_shardings out_shardings manual_axes", .results = ANY_NUMBER, .regions = {1, 1},
     ONE_DEVICE},
    {"sdy.named_computation", lower_region, ANY_NUMBER, "name in_shardings out_shardings",
     .results = ANY_NUMBER, .regions = {1, 1}},
    {"sdy.sharding_constraint", hlo_lower_identity, {1, 1}, "sharding"},
    {"sdy.reshard", hlo_lower_identity, {1, 1}, "sharding"},
    {"sdy.propagation_barrier", hlo_lower_identity, {1, 1}, "allowed_direction"},
    {"sdy.sharding_group", lower_nothing, {1, 1}, "group_id", .results = NO_RESULTS},
    {CUSTOM_CALL("Sharding"), hlo_lower_identity, {1, 1}},
    {CUSTOM_CALL("LayoutConstraint"), hlo_lower_identity, {1, 1}},
    {CUSTOM_CALL("annotate_device_placement"), hlo_lower_identity, {1, 1}},
    {CUSTOM_CALL("xla.sdy.FuncResultSharding"), hlo_lower_identity, {1, 1}},
    {CUSTOM_CALL("SPMDFullToShardShape"), lower_exchange, {1, 1}, ONE_DEVICE},
    {CUSTOM_CALL("SPMDShardToFullShape"), lower_exchange, {1, 1}, ONE_DEVICE},
    {CUSTOM_CALL("xla.sdy.GlobalToLocalShape"), lower_exchange, ONE_OR_MORE, .results = ONE_OR_MORE,
     ONE_DEVICE},
    {CUSTOM_CALL("xla.sdy.LocalToGlobalShape"), lower_exchange, ONE_OR_MORE, .results = ONE_OR_MORE,
     ONE_DEVICE},
    {0},
};

const source_family stablehlo_distribution = {"Collectives and sharding", ops};
