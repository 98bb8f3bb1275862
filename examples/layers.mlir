// Two equal layers, which become two dispatches and one kernel: see docs/dispatches.md.
func.func @main(%x: tensor<40x64xf32>, %v: tensor<64x64xf32>, %w: tensor<64x64xf32>) -> tensor<40x64xf32> {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<40x64xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<40x64xf32>) -> tensor<40x64xf32>
  %h = linalg.matmul ins(%x, %v : tensor<40x64xf32>, tensor<64x64xf32>)
      outs(%zeros : tensor<40x64xf32>) -> tensor<40x64xf32>

  %y = linalg.matmul ins(%h, %w : tensor<40x64xf32>, tensor<64x64xf32>)
      outs(%zeros : tensor<40x64xf32>) -> tensor<40x64xf32>
  return %y : tensor<40x64xf32>
}
