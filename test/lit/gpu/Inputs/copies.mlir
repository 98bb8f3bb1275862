// For positive numbers each kernel is a copy, which is all that libcuda.c can do.
func.func @main(%x: tensor<5xf32>, %trips: index) -> (tensor<5xf32>, tensor<3xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %constant = arith.constant dense<[7.0, 8.0, 9.0]> : tensor<3xf32>
  %y = scf.for %i = %c0 to %trips step %c1 iter_args(%old = %x) -> tensor<5xf32> {
    %new = math.absf %old : tensor<5xf32>
    scf.yield %new : tensor<5xf32>
  }
  %z = scf.for %i = %c0 to %trips step %c1 iter_args(%old = %constant) -> tensor<3xf32> {
    %new = math.absf %old : tensor<3xf32>
    scf.yield %new : tensor<3xf32>
  }
  return %y, %z : tensor<5xf32>, tensor<3xf32>
}
