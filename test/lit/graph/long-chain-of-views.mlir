// A long chain of views is cut into dispatches, so that nothing recurses along all of it.
// RUN: %same %s
// RUN: kiln dispatches %s | FileCheck %s
// CHECK-COUNT-2: main_dispatch_

func.func @main(%x: tensor<32xf32>) -> tensor<2x8xf32> {
  %v0 = linalg.exp ins(%x : tensor<32xf32>) outs(%x : tensor<32xf32>) -> tensor<32xf32>
  %rows0 = tensor.expand_shape %v0 [[0, 1]] output_shape [8, 4] : tensor<32xf32> into tensor<8x4xf32>
  %part0 = tensor.extract_slice %rows0[1, 0] [7, 4] [1, 1] : tensor<8x4xf32> to tensor<7x4xf32>
  %v1 = tensor.collapse_shape %part0 [[0, 1]] : tensor<7x4xf32> into tensor<28xf32>
  %rows1 = tensor.expand_shape %v1 [[0, 1]] output_shape [7, 4] : tensor<28xf32> into tensor<7x4xf32>
  %part1 = tensor.extract_slice %rows1[1, 0] [6, 4] [1, 1] : tensor<7x4xf32> to tensor<6x4xf32>
  %v2 = tensor.collapse_shape %part1 [[0, 1]] : tensor<6x4xf32> into tensor<24xf32>
  %rows2 = tensor.expand_shape %v2 [[0, 1]] output_shape [6, 4] : tensor<24xf32> into tensor<6x4xf32>
  %part2 = tensor.extract_slice %rows2[1, 0] [5, 4] [1, 1] : tensor<6x4xf32> to tensor<5x4xf32>
  %v3 = tensor.collapse_shape %part2 [[0, 1]] : tensor<5x4xf32> into tensor<20xf32>
  %rows3 = tensor.expand_shape %v3 [[0, 1]] output_shape [5, 4] : tensor<20xf32> into tensor<5x4xf32>
  %part3 = tensor.extract_slice %rows3[1, 0] [4, 4] [1, 1] : tensor<5x4xf32> to tensor<4x4xf32>
  %v4 = tensor.collapse_shape %part3 [[0, 1]] : tensor<4x4xf32> into tensor<16xf32>
  %r = tensor.expand_shape %v4 [[0, 1]] output_shape [2, 8] : tensor<16xf32> into tensor<2x8xf32>
  return %r : tensor<2x8xf32>
}
