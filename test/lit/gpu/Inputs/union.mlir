// `acc + x + 2 * acc * x` is associative and commutes, but is no single operator.
func.func @main(%x: tensor<3x70xi32>, %start: tensor<3xi32>) -> tensor<3xi32> {
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>],
                       iterator_types = ["parallel", "reduction"]}
      ins(%x : tensor<3x70xi32>) outs(%start : tensor<3xi32>) {
  ^bb0(%e: i32, %acc: i32):
    %two = arith.constant 2 : i32
    %sum = arith.addi %acc, %e : i32
    %product = arith.muli %acc, %e : i32
    %twice = arith.muli %product, %two : i32
    %next = arith.addi %sum, %twice : i32
    linalg.yield %next : i32
  } -> tensor<3xi32>
  return %r : tensor<3xi32>
}
