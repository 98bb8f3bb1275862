// Four rows at a time, each summed in a vector of partial sums.
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%module: !op {transform.readonly}) {
    %func = transform.structured.match attributes {sym_name = "main"} in %module : (!op) -> !op
    %generics = transform.structured.match ops{["linalg.generic"]} in %func : (!op) -> !op
    %sum, %mean = transform.split_handle %generics : (!op) -> (!op, !op)
    %mean_tile, %rows = transform.structured.fuse %mean tile_sizes [4] : (!op) -> (!op, !op)
    %fused = transform.structured.match ops{["linalg.generic"]} in %rows : (!op) -> !op
    %sum_tile, %rest = transform.split_handle %fused : (!op) -> (!op, !op)
    %init, %partial, %merge, %chunks = transform.structured.tile_reduction_using_for %sum_tile
        by tile_sizes = [0, $lanes] : (!op) -> (!op, !op, !op, !op)
    transform.apply_patterns to %func { transform.apply_patterns.canonicalization } {apply_cse} : !op
    %all = transform.structured.match interface{LinalgOp} in %func : (!op) -> !op
    transform.structured.vectorize %all : !op
    transform.apply_patterns to %func { transform.apply_patterns.canonicalization } {apply_cse} : !op
    %loops = transform.structured.match ops{["scf.for"]} in %func : (!op) -> !op
    transform.loop.hoist_loop_invariant_subsets %loops : !op
    transform.yield
  }
}
