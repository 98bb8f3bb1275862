// RUN: refuses-each %s | FileCheck %s

!t = tensor<4xf32>
!in = !flow.dispatch.tensor<readonly:!t>
!out = !flow.dispatch.tensor<writeonly:!t>
!dynamic = !flow.dispatch.tensor<writeonly:tensor<?xf32>>

util.global private mutable @state = 1.0 : f32
util.global private @outside = #stream.parameter.named<"model"::"w"> : !t
func.func private @external()
func.func private @takes_f32(%x: f32) {
  return
}
func.func @main() {
  // CHECK: error: 'tensor.empty' has constant sizes that make more than 2^56 elements
  %n = arith.constant 4294967296 : index  %0 = tensor.empty(%n, %n) : tensor<?x?xi32>
  // CHECK: error: 'tensor.pad' has constant sizes that make more than 2^56 elements
  %z = arith.constant 0.0 : f32  %t = tensor.empty() : !t  %0 = tensor.pad %t low[9223372036854775807] high[9223372036854775807] { ^bb0(%i: index): tensor.yield %z : f32 } : !t to tensor<?xf32>
  return
}

// CHECK: 'arith.constant' must be inside a function
%0 = arith.constant 1 : i32
// CHECK: 'builtin.module' inside a function is not supported
func.func @f() { module {} return }
// CHECK: @main is defined twice
module { func.func @main() { return } }
// CHECK: values of type !hal.buffer are not supported
func.func @f(%b: !hal.buffer) { return }
// CHECK: @missing is not a function of this module
func.func @f() { call @missing() : () -> () return }
// CHECK: calls to external functions are not supported
func.func @f() { call @external() : () -> () return }
// CHECK: has the type (f32) -> (), but is called as () -> ()
func.func @f() { call @takes_f32() : () -> () return }
// CHECK: this call makes @f recursive
func.func @f() { call @g() : () -> () return } func.func private @g() { call @f() : () -> () return }
// CHECK: @main is not a global of this module
func.func @f() { %0 = util.global.load @main : f32 return }
// CHECK: @state holds a f32, but is loaded as i32
func.func @f() { %0 = util.global.load @state : i32 return }
// CHECK: the value of @outside is not in this file
func.func @f() { %0 = util.global.load @outside : !t return }
// CHECK: storing to the global @state is not supported
func.func @f(%x: f32) { util.global.store %x, @state : f32 return }
// CHECK: cannot compare tensor<4xf32> with tensor<5xf32>
func.func @f(%t: !t) { check.expect_eq_const(%t, dense<1.0> : tensor<5xf32>) : !t return }
// CHECK: needs an 'atol' that is a float from 0.0 up
func.func @f(%t: !t) { check.expect_almost_eq(%t, %t, atol -1.0) : !t return }
// CHECK: cannot give a constant of type tensor<4xf32> the type
func.func @f() { %0 = flow.tensor.dynamic_constant dense<1.0> : !t -> tensor<?x?xf32> return }
// CHECK: needs a size in `{...}` for each '?'
func.func @f(%t: tensor<?xf32>) { %0 = flow.tensor.tie_shape %t : tensor<?xf32> return }
// CHECK: not 'sometimes'
func.func @f(%b: !flow.dispatch.tensor<sometimes:!t>) { return }
// CHECK: values of type complex<f32> are not supported
func.func @f(%b: !flow.dispatch.tensor<writeonly:tensor<4xcomplex<f32>>>) { return }
// CHECK: 'stablehlo.tie_shape' is not supported
func.func @f() { %0 = "stablehlo.tie_shape"() : () -> !t return }
// CHECK: has sizes that no tensor can have: this shape has more than 2^56 elements
func.func @f(%b: !out, %t: tensor<?xf32>) { flow.dispatch.tensor.store %t, %b, offsets = [0], sizes = [9223372036854775807], strides = [1] : tensor<?xf32> -> !out return }
// CHECK: needs a type such as
func.func @f() { %0 = hal.interface.binding.subspan binding(0) : memref<4xf32> return }
// CHECK: cannot use a writeonly binding
func.func @f(%b: !out) { %0 = flow.dispatch.tensor.load %b, offsets = [0], sizes = [4], strides = [1] : !out -> !t return }
// CHECK: cannot use a readonly binding
func.func @f(%b: !in, %t: !t) { flow.dispatch.tensor.store %t, %b, offsets = [0], sizes = [4], strides = [1] : !t -> !in return }
// CHECK: needs 1 offsets
func.func @f(%b: !in) { %0 = flow.dispatch.tensor.load %b, offsets = [], sizes = [4], strides = [1] : !in -> !t return }
// CHECK: does not fit its sizes
func.func @f(%b: !in) { %0 = flow.dispatch.tensor.load %b, offsets = [0], sizes = [3], strides = [1] : !in -> !t return }
// CHECK: out of bounds
func.func @f(%b: !in) { %0 = flow.dispatch.tensor.load %b, offsets = [1], sizes = [4], strides = [1] : !in -> !t return }
// CHECK: a store to a binding inside 'scf.if' is not supported
func.func @f(%b: !out, %t: !t, %p: i1) { scf.if %p { flow.dispatch.tensor.store %t, %b, offsets = [0], sizes = [4], strides = [1] : !t -> !out } return }
// CHECK: must come straight from an argument
func.func @f(%b: !in) { %c = util.optimization_barrier %b : !in %0 = flow.dispatch.tensor.load %c, offsets = [0], sizes = [4], strides = [1] : !in -> !t return }
// CHECK: 'func.return' cannot take a value of type !flow.dispatch.tensor
func.func @f(%b: !in) -> !in { return %b : !in }
// CHECK: is never stored to, so its sizes are unknown
func.func @f(%b: !dynamic) { return }
// CHECK: using one binding as both
func.func @f() { %0 = hal.interface.binding.subspan binding(0) : !in %1 = hal.interface.binding.subspan binding(0) : !flow.dispatch.tensor<readonly:tensor<2xi8>> return }
// CHECK: at most 1024 push constants
func.func @f() { %0 = hal.interface.constant.load[5000] : i32 return }
// CHECK: push constant 0 was loaded as i32 before
func.func @f() { %0 = hal.interface.constant.load[0] : i32 %1 = hal.interface.constant.load[0] : f32 return }
