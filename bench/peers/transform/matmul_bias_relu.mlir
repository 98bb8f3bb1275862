// A block of registers over a packed panel of the right operand, with the bias and ReLU fused.
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%module: !op {transform.readonly}) {
    %func = transform.structured.match attributes {sym_name = "main"} in %module : (!op) -> !op
    %relu = transform.structured.match ops{["linalg.generic"]} in %func : (!op) -> !op
    %strip, %panels = transform.structured.fuse %relu tile_sizes [0, $columns] : (!op) -> (!op, !op)

    // Padding that may not fold is the packed copy.
    %product = transform.structured.match ops{["linalg.matmul"]} in %panels : (!op) -> !op
    %padded, %pads, %back = transform.structured.pad %product {
      padding_values = [0.0 : f32, 0.0 : f32, 0.0 : f32], padding_dimensions = [0, 1, 2],
      nofold_flags = [0, 1, 0], copy_back_op = "none"
    } : (!op) -> (!op, !op, !op)
    transform.apply_patterns to %func { transform.apply_patterns.canonicalization } {apply_cse} : !op
    %pad = transform.structured.match ops{["tensor.pad"]} in %func : (!op) -> !op
    %copy = transform.structured.rewrite_in_destination_passing_style %pad : (!op) -> !op
    %line, %lines = transform.structured.tile_using_for %copy tile_sizes [1] : (!op) -> (!op, !op)

    %block, %blocks = transform.structured.fuse %strip tile_sizes [4, 0] : (!op) -> (!op, !op)
    %inner = transform.structured.match ops{["linalg.matmul"]} in %blocks : (!op) -> !op
    %step, %steps = transform.structured.tile_using_for %inner tile_sizes [0, 0, 1]
        : (!op) -> (!op, !op)
    transform.apply_patterns to %func { transform.apply_patterns.canonicalization } {apply_cse} : !op
    %all = transform.structured.match interface{LinalgOp} in %func : (!op) -> !op
    transform.structured.vectorize %all {create_named_contraction} : !op
    transform.apply_patterns to %func {
      transform.apply_patterns.canonicalization
      transform.apply_patterns.vector.transfer_permutation_patterns
    } {apply_cse} : !op
    %loops = transform.structured.match ops{["scf.for"]} in %func : (!op) -> !op
    transform.loop.hoist_loop_invariant_subsets %loops : !op
    transform.yield
  }
}
