// RUN: refuses-each %s | FileCheck %s

!t = tensor<4x6xf32>
!v = tensor<4xf32>
!d = tensor<?xf32>

func.func @main(%t: !t, %v: !v, %d: !d, %z: tensor<f32>, %s: f32, %i: index, %shape: tensor<1xi32>) {
  // CHECK: has the wrong number of operands: 1 instead of 2
  "tensor.dim"(%t) : (!t) -> index
  // CHECK: has too few operands
  "tensor.extract"() : () -> f32
  // CHECK: needs a tensor as operand 0, but has f32
  "tensor.rank"(%s) : (f32) -> index
  // CHECK: must give an index, but gives i64
  "tensor.rank"(%t) : (!t) -> i64
  // CHECK: has the wrong number of results: 0 instead of 1
  "tensor.rank"(%t) : (!t) -> ()
  // CHECK: needs the attribute 'dim'
  "tensor.concat"(%v) : (!v) -> !v
  // CHECK: needs 'dim' to be an i64
  "tensor.concat"(%v) {dim = 0.0} : (!v) -> !v
  // CHECK: cannot have 0 operands in group 0
  "tensor.extract_slice"(%v) {operandSegmentSizes = array<i32: 0, 1, 0, 0>} : (!v) -> !v

  // CHECK: needs an operand for each dynamic entry of the shape: 1, but has 0
  tensor.empty() : !d
  // CHECK: needs the value to be f32, but it is index
  tensor.splat %i : !v
  // CHECK: has the wrong number of elements: 1 instead of 4
  tensor.from_elements %s : !v
  // CHECK: needs a static shape
  tensor.from_elements %s : !d
  // CHECK: needs block arguments of the types (index), not ()
  tensor.generate { tensor.yield %s : f32 } : !v
  // CHECK: needs operands of the types (f32), not (index)
  tensor.generate { ^b(%j: index): tensor.yield %j : index } : !v
  // CHECK: must be directly in 'tensor.pad' or 'tensor.generate'
  scf.for %j = %i to %i step %i { tensor.yield %s : f32 }
  // CHECK: needs an operand that has dimensions
  tensor.dim %z, %i : tensor<f32>
  // CHECK: has the wrong number of indices: 1 instead of 2
  tensor.extract %t[%i] : !t
  // CHECK: needs f32 as operand 0, but has index
  tensor.insert %i into %v[%i] : !v

  // CHECK: needs 2 entries in static_offsets, but has 1
  tensor.extract_slice %t[0] [4] [1] : !t to !v
  // CHECK: has the negative entry -1 in static_offsets
  tensor.extract_slice %v[-1] [4] [1] : !v to !v
  // CHECK: needs tensor<4xf32> to have the shape [?], with or without its ones
  tensor.extract_slice %v[0] [%i] [1] : !v to !v
  // CHECK: is out of bounds in dimension 0 of tensor<4xf32>: offsets [1], sizes [4], strides [1]
  tensor.extract_slice %v[1] [4] [1] : !v to !v
  // CHECK: is out of bounds in dimension 0 of tensor<4xf32>: offsets [5], sizes [?], strides [1]
  tensor.extract_slice %v[5] [%i] [1] : !v to !d
  // CHECK: is out of bounds in dimension 0 of tensor<4xf32>: offsets [2], sizes [4], strides [-1]
  tensor.extract_slice %v[2] [4] [-1] : !v to !v
  // CHECK: is out of bounds in dimension 0 of tensor<4xf32>: offsets [0], sizes [4], strides [9223372036854775807]
  tensor.extract_slice %v[0] [4] [9223372036854775807] : !v to !v
  // CHECK: is out of bounds in dimension 1 of tensor<4x6xf32>: offsets [0, 0], sizes [1, 4], strides [1, 2]
  tensor.insert_slice %v into %t[0, 0] [1, 4] [1, 2] : !v into !t
  // CHECK: must be directly in 'scf.forall.in_parallel'
  tensor.parallel_insert_slice %v into %v[0] [4] [1] : !v into !v

  // CHECK: needs tensor<5xf32> to have the shape [4]
  tensor.cast %v : !v to tensor<5xf32>
  // CHECK: needs tensor<4xf32> and tensor<4xi32> to have the same element type
  tensor.cast %v : !v to tensor<4xi32>
  // CHECK: needs integer or float elements of one width
  tensor.bitcast %v : !v to tensor<4xi16>
  // CHECK: needs the dimensions of tensor<4x6xf32> in order, in a group for each of tensor<24xf32>
  tensor.collapse_shape %t [[1, 0]] : !t into tensor<24xf32>
  // CHECK: needs each extent of tensor<?xf32> to be the product of its group in tensor<4x6xf32>
  tensor.collapse_shape %t [[0, 1]] : !t into !d
  // CHECK: needs each extent of tensor<f32> to be the product of its group in tensor<4xf32>
  tensor.collapse_shape %v [] : !v into tensor<f32>
  // CHECK: needs tensor<2x2xf32> to have the shape [1, 4]
  tensor.expand_shape %v [[0, 1]] output_shape [1, 4] : !v into tensor<2x2xf32>
  // CHECK: 'output_shape' is needed: the extents of group 0 cannot be derived
  tensor.expand_shape %d [[0, 1]] : !d into tensor<?x?xf32>
  // CHECK: needs a shape of 2 integers, but has tensor<1xi32>
  tensor.reshape %t(%shape) : (!t, tensor<1xi32>) -> !t
  // CHECK: cannot change the number of elements
  tensor.reshape %t(%shape) : (!t, tensor<1xi32>) -> !v

  // CHECK: has the negative entry -1 in static_low
  tensor.pad %v low[-1] high[1] { ^b(%j: index): tensor.yield %s : f32 } : !v to !v
  // CHECK: needs tensor<4xf32> to have the shape [6]
  tensor.pad %v low[1] high[1] { ^b(%j: index): tensor.yield %s : f32 } : !v to !v
  // CHECK: needs extent 0 of its result to be 6
  tensor.pad %v low[1] high[1] { ^b(%j: index): tensor.yield %s : f32 } : !v to !d
  // CHECK: needs an operand
  "tensor.concat"() {dim = 0} : () -> !v
  // CHECK: has no dimension 1
  tensor.concat dim(1) %v, %v : (!v, !v) -> !d
  // CHECK: needs tensor<4xf32> to have the shape [8]
  tensor.concat dim(0) %v, %v : (!v, !v) -> !v
  // CHECK: needs tensor<4x6xf32> to have the shape [?, 5]
  tensor.concat dim(0) %t, %t : (!t, !t) -> tensor<8x5xf32>
  // CHECK: is out of bounds in dimension 0
  tensor.extract_slice %v[4] [1] [%i] : !v to tensor<1xf32>
  // CHECK: -9223372036854775808 is out of range here
  tensor.extract_slice %v[-9223372036854775808] [1] [1] : !v to tensor<1xf32>
  // CHECK: needs an attribute 'operandSegmentSizes'
  "tensor.extract_slice"(%v) : (!v) -> !v
  // CHECK: in order, in a group for each
  tensor.collapse_shape %t [["a"]] : !t into tensor<24xf32>
  // CHECK: must keep the shape and the element type
  bufferization.to_buffer %v : !v to memref<5xf32>
  return
}
