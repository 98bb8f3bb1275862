// RUN: refuses-each %s | FileCheck %s

#map = affine_map<(d0) -> (d0)>

func.func @main(%x: f32, %i: index, %k: i32, %p: i1, %t: tensor<4xf32>) {
  // CHECK: unknown op 'arith.adf'; did you mean 'arith.addf'?
  %0 = arith.adf %x, %x : f32
  // CHECK: unknown op 'addf'; did you mean 'arith.addf'?
  addf
  // CHECK: unknown op 'affine.for'; kiln reads only some ops of the dialect 'affine', so lower
  affine.for %j = 0 to 4 {}
  // CHECK: unknown op 'nothing'{{$}}
  nothing
  // CHECK: unknown op 'nowhere.thing'; kiln reads no op of the dialect 'nowhere'
  "nowhere.thing"() : () -> ()
  // CHECK: expected an op, found '42'
  %0 = 42
  // CHECK: unexpected character ';'
  %0 = arith.negf %x : f32;
  // CHECK: unexpected byte 0xE2
  cf.assert %p, “curly quotes”
  // CHECK: this string is never closed
  cf.assert %p, "open
  // CHECK: unknown escape
  cf.assert %p, "\q"
  // CHECK: a zero byte is not allowed
  cf.assert %p, "a\00b"
  // CHECK: 'cf.assert' has a zero byte in its 'msg'
  "cf.assert"(%p) {msg = "a\00b"} : (i1) -> ()
  // CHECK: expected a name after '%'
  %0 = arith.negf % : f32
  // CHECK: expected ':', found 'return'
  %0 = arith.negf %x
  // CHECK: '%later' is not defined here
  %0 = arith.negf %later : f32
  // CHECK: '%0' is not defined here
  %0 = arith.negf %0 : f32
  // CHECK: '%in' is not defined here
  scf.if %p { %in = arith.negf %x : f32 } %0 = arith.negf %in : f32
  // CHECK: '%x' is not defined here
  module { %0 = arith.negf %x : f32 }
  // CHECK: '%x' is defined twice
  %x = arith.constant 1.0 : f32
  // CHECK: '%x' has no result #1
  %0 = arith.negf %x#1 : f32
  // CHECK: has 1 result here, but 2 named
  %0:2 = arith.negf %x : f32
  // CHECK: a name cannot stand for 0 results
  %0:0 = cf.assert %p, "m"
  // CHECK: '%k' has the type i32, but is used as f32
  %0 = "arith.negf"(%k) : (f32) -> f32
  // CHECK: the number of operands (1) is not the number of their types (2)
  %0 = "arith.negf"(%x) : (f32, f32) -> f32
  // CHECK: expected the op's type
  %0 = "arith.negf"(%x) : f32
  // CHECK: takes 0 regions, not 1
  %0 = "arith.negf"(%x) ({}) : (f32) -> f32
  // CHECK: 'operandSegmentSizes' of 'arith.negf' must be an `array<i32: ...>`
  %0 = "arith.negf"(%x) {operandSegmentSizes = array<i8: 1>} : (f32) -> f32
  // CHECK: needs an attribute 'staticStep' that is an `array<i64: ...>`
  "scf.forall"() ({ ^bb0(%n: index): scf.forall.in_parallel {} }) {operandSegmentSizes = array<i32: 0, 0, 0, 0>, staticLowerBound = array<i64: 0>, staticStep = array<i8: 1>, staticUpperBound = array<i64: 2>} : () -> ()
  // CHECK: must divide its 1 operands into groups
  %0 = "arith.negf"(%x) {operandSegmentSizes = array<i32: 2, -1>} : (f32) -> f32
  // CHECK: regions with several blocks are not supported
  scf.if %p { scf.yield ^bb1: scf.yield }
  // CHECK: 'cf.br': regions with several blocks are not supported
  cf.br ^bb1
  // CHECK: regions with several blocks are not supported
  "cf.assert"(%p)[^bb1] : (i1) -> ()
  // CHECK: has named the arguments of this block already
  scf.for %j = %i to %i step %i { ^bb0(%q: index): }
  // CHECK: '#nowhere' is never defined
  %0 = arith.negf %x : f32 loc(#nowhere)
  // CHECK: '#map' is not a location
  %0 = arith.negf %x : f32 loc(#map)
  // CHECK: expected a location
  %0 = arith.negf %x : f32 loc(12)
  // CHECK: '%0#1' has the type i1, but is used as i32
  %0:2 = arith.addui_extended %k, %k : i32, i1 arith.addi %0#1, %k : i32
  // CHECK: expected 'atol', found 'tol'
  check.expect_almost_eq(%t, %t, tol 0.1) : tensor<4xf32>
  // CHECK: takes scalars, tensors or memrefs, not vector<4xf32>
  %0 = ub.poison : vector<4xf32> check.expect_eq(%0, %0) : vector<4xf32>
  // CHECK: needs a 'value' that is a number or a dense tensor
  "check.expect_eq_const"(%t) {value = "four"} : (tensor<4xf32>) -> ()
  // CHECK: needs the attribute 'ordinal' to be an integer from 0 up
  %0 = hal.interface.constant.load ordinal(-1) : i32
  // CHECK: must give a scalar
  %0 = hal.interface.constant.load ordinal(0) : tensor<4xf32>
  // CHECK: needs a binding and an offset
  "stream.binding.subspan"() : () -> ()
  // CHECK: needs one binding
  %0 = "flow.dispatch.tensor.load"() {operandSegmentSizes = array<i32: 0, 0, 0, 0, 0>} : () -> f32
  // CHECK: 'flow.tensor.tie_shape' needs an operand
  "flow.tensor.tie_shape"() : () -> ()
  // CHECK: needs a tensor and a !hal.buffer_view
  %0 = hal.tensor.export %t : tensor<4xf32> -> i32
  // CHECK: as another shape or element type is not supported
  %0 = hal.tensor.export %t : tensor<2x2xf32> as tensor<4xf32> -> !hal.buffer_view
  // CHECK: values of type () -> () are not supported
  %0 = ub.poison : () -> ()
  return
}
