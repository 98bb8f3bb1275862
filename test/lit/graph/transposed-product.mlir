// A weight's gradient, as JAX writes it: a product, transposed, then squared for a norm and applied.
// The product writes the layout that its readers want, and the squares are never stored.
// RUN: %same %s
// RUN: kiln opt %s --emit=dispatches | FileCheck %s
// CHECK: func.func private @main_dispatch_0_matmul{{.*}}) -> tensor<11x13xf32>
// CHECK-NOT: (d0, d1) -> (d1, d0)
// CHECK: func.func private @main_dispatch_{{.}}_reduction
// CHECK: arith.mulf
// CHECK-NOT: (d0, d1) -> (d1, d0)

func.func @main(%a: tensor<7x13xf32>, %b: tensor<7x11xf32>, %w: tensor<11x13xf32>) -> tensor<11x13xf32> {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %p = stablehlo.dot_general %a, %b, contracting_dims = [0] x [0] : (tensor<7x13xf32>, tensor<7x11xf32>) -> tensor<13x11xf32>
  %g = stablehlo.transpose %p, dims = [1, 0] : (tensor<13x11xf32>) -> tensor<11x13xf32>
  %squares = stablehlo.multiply %g, %g : tensor<11x13xf32>
  %sum = stablehlo.reduce(%squares init: %zero) applies stablehlo.add across dimensions = [0, 1] : (tensor<11x13xf32>, tensor<f32>) -> tensor<f32>
  %norm = stablehlo.broadcast_in_dim %sum, dims = [] : (tensor<f32>) -> tensor<11x13xf32>
  %step = stablehlo.divide %g, %norm : tensor<11x13xf32>
  %r = stablehlo.subtract %w, %step : tensor<11x13xf32>
  return %r : tensor<11x13xf32>
}
