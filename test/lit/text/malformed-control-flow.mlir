// RUN: refuses-each %s | FileCheck %s

#map = affine_map<(d0) -> (d0)>

func.func @main(%x: f32, %i: index, %k: i32, %p: i1, %t: tensor<4xf32>) {
  // CHECK: 'func.return' must be the last op of its block
  return
  // CHECK: must be directly in a function
  scf.if %p { func.return }
  // CHECK: 'scf.yield' must be in an 'scf.for'
  scf.forall (%j) in (4) { scf.yield }
  // CHECK: must be in an 'scf.while'
  scf.if %p { scf.condition(%p) }
  // CHECK: must end an 'scf.forall'
  scf.if %p { scf.forall.in_parallel {} }
  // CHECK: needs a condition of type i1, not i32
  cf.assert %k, "message"
  // CHECK: needs an attribute 'msg' that is a string
  "cf.assert"(%p) : (i1) -> ()
  // CHECK: it must be a scalar or a vector
  %0 = ub.poison : tensor<4xf32>
  // CHECK: needs an affine map
  %0 = affine.apply "map"(%i)
  // CHECK: takes 1 dimensions and 0 symbols, but gets 0 and 1
  %0 = affine.apply #map()[%i]
  // CHECK: needs operands of type index, not i32
  %0 = affine.apply #map(%k)
  // CHECK: needs a map with one result, not 2
  %0 = affine.apply affine_map<(d) -> (d, d)>(%i)
  // CHECK: at least one result
  %0 = affine.min affine_map<(d) -> ()>(%i)
  // CHECK: has the wrong number of operands: 0 instead of 1
  %0 = "affine.max"() {map = #map} : () -> index
  // CHECK: '%k' has the type i32, but is used as index
  scf.for %j = %k to %k step %k {}
  // CHECK: must count with integers or indices
  scf.for %j = %x to %x step %x : f32 {}
  // CHECK: with unsigned bounds is not supported
  scf.for unsigned %j = %i to %i step %i {}
  // CHECK: needs two bounds and a step
  "scf.for"(%i) ({}) : (index) -> ()
  // CHECK: needs block arguments of the types (index), not ()
  "scf.for"(%i, %i, %i) ({ scf.yield }) : (index, index, index) -> ()
  // CHECK: 'scf.yield' needs operands of the types (f32), not ()
  %0 = scf.for %j = %i to %i step %i iter_args(%a = %x) -> f32 {}
  // CHECK: needs positive steps, not 0
  scf.forall (%j) = (0) to (4) step (0) {}
  // CHECK: a step for each induction variable
  scf.forall (%j) in (4, 4) {}
  // CHECK: has more than 32 induction variables
  scf.forall (%i0,%i1,%i2,%i3,%i4,%i5,%i6,%i7,%i8,%i9,%i10,%i11,%i12,%i13,%i14,%i15,%i16,%i17,%i18,%i19,%i20,%i21,%i22,%i23,%i24,%i25,%i26,%i27,%i28,%i29,%i30,%i31,%i32) in (1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1) {}
  // CHECK: at least one induction variable
  scf.forall () in () {}
  // CHECK: can share only tensors
  %0 = scf.forall (%j) in (4) shared_outs(%o = %x) -> f32 {}
  // CHECK: cannot be in 'scf.forall.in_parallel'
  scf.forall (%j) in (4) { scf.forall.in_parallel { %c = arith.negf %x : f32 } }
  // CHECK: shared_outs
  scf.forall (%j) in (4) { scf.forall.in_parallel { tensor.parallel_insert_slice %t into %t[0] [4] [1] : tensor<4xf32> into tensor<4xf32> } }
  // CHECK: with results needs an 'else' region
  %0 = scf.if %p -> f32 { scf.yield %x : f32 }
  // CHECK: needs a region that ends with 'scf.condition'
  scf.while : () -> () { scf.yield } do { scf.yield }
  // CHECK: needs forwarded values of the types (), not (f32)
  scf.while : () -> () { scf.condition(%p) %x : f32 } do { scf.yield }
  // CHECK: needs a condition of type i1
  scf.while : () -> () { scf.condition(%k) } do { scf.yield }
  // CHECK: must be directly in a module
  func.func @inner() { return }
  // CHECK: needs an operand for each dynamic entry of 'staticUpperBound'
  "scf.forall"() ({}) {operandSegmentSizes = array<i32: 0, 0, 0, 0>, staticLowerBound = array<i64: 0>, staticUpperBound = array<i64: -9223372036854775808>, staticStep = array<i64: 1>} : () -> ()
  return
}
