// The products of an attention get 32-bit inputs a block at a time, so it is still one pass.
// RUN: kiln opt %s --cpu=znver4 --print-steps 2>&1 | FileCheck %s
// RUN: kiln run %s --cpu=znver4 --target=ref --check --quiet
// RUN: %same %s
// CHECK: reduce_online
// CHECK: use_dot_product()  [reordering]
// CHECK: convert_inputs()  [exact]

func.func @main(%q: tensor<8x9xbf16>, %k: tensor<40x9xbf16>, %v: tensor<40x9xbf16>) -> tensor<8x9xf32> {
  %scores = stablehlo.dot_general %q, %k, contracting_dims = [1] x [1] : (tensor<8x9xbf16>, tensor<40x9xbf16>) -> tensor<8x40xf32>
  %empty = tensor.empty() : tensor<8x40xf32>
  %p = linalg.softmax dimension(1) ins(%scores : tensor<8x40xf32>) outs(%empty : tensor<8x40xf32>) -> tensor<8x40xf32>
  %wide = stablehlo.convert %v : (tensor<40x9xbf16>) -> tensor<40x9xf32>
  %r = stablehlo.dot_general %p, %wide, contracting_dims = [1] x [0] : (tensor<8x40xf32>, tensor<40x9xf32>) -> tensor<8x9xf32>
  return %r : tensor<8x9xf32>
}
