// The words of the right operand are made by the copy that packs them, each once, and the next
// slab is requested from the bytes.
// RUN: kiln opt %s --cpu=znver4 --print-steps 2>&1 | FileCheck %s
// CHECK: use_dot_product()  [exact]
// CHECK: prefetch(2, {{.+}}through{{.+}}  [exact]
// CHECK: dot.lua{{.+}}fuse_elementwise({{.+}})  [exact]
// CHECK-NOT: tensor<256x1024xi32>

func.func @main(%a: tensor<1024x1024xi8>, %b: tensor<1024x1024xi8>, %c: tensor<1024x1024xi32>) -> tensor<1024x1024xi32> {
  %r = linalg.matmul ins(%a, %b : tensor<1024x1024xi8>, tensor<1024x1024xi8>) outs(%c : tensor<1024x1024xi32>) -> tensor<1024x1024xi32>
  return %r : tensor<1024x1024xi32>
}
