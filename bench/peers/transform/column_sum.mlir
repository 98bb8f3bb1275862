// Adds eight rows at a time to the sums, a vector of columns after another.
// The masked add stays scalar, since MLIR's vector code would read the mask's bytes as bits.
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%module: !op {transform.readonly}) {
    %func = transform.structured.match attributes {sym_name = "main"} in %module : (!op) -> !op
    %generics = transform.structured.match ops{["linalg.generic"]} in %func : (!op) -> !op
    %sum, %add = transform.split_handle %generics : (!op) -> (!op, !op)
    %tile, %rows, %columns = transform.structured.tile_using_for %sum tile_sizes [$lanes, 8]
        interchange = [1, 0] : (!op) -> (!op, !op, !op)
    transform.structured.vectorize %tile : !op
    transform.apply_patterns to %func {
      transform.apply_patterns.canonicalization
      transform.apply_patterns.vector.transfer_permutation_patterns
      transform.apply_patterns.vector.lower_multi_reduction lowering_strategy = "innerparallel"
    } {apply_cse} : !op
    transform.yield
  }
}
