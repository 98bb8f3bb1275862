// RUN: refuses-each %s | FileCheck %s

!t = tensor<4x4xf32>
!v = tensor<4xf32>
!n = tensor<4xi32>
!d = tensor<?xf32>
#id = affine_map<(i) -> (i)>
#i = affine_map<(i, j) -> (i)>
#j = affine_map<(i, j) -> (j)>
#ij = affine_map<(i, j) -> (i, j)>

func.func @main(%t: !t, %v: !v, %n: !n, %d: !d, %m: memref<4xf32>, %s: f32, %c: tensor<4x4x4xf32>,
                %z: tensor<f32>, %h: tensor<4xf16>, %bf: tensor<4xbf16>, %k: index) {
  // CHECK: needs {indexing_maps = [...], iterator_types = [...]}
  linalg.generic [] outs(%v : !v) {}
  // CHECK: needs an operand
  linalg.generic {} {}
  // CHECK: needs 'indexing_maps' to list 2 affine maps
  linalg.generic {indexing_maps = [#id], iterator_types = ["parallel"]} ins(%v : !v) outs(%v : !v) { ^b(%x: f32, %y: f32): linalg.yield %x : f32 } -> !v
  // CHECK: needs all its maps to have the same loops
  linalg.generic {indexing_maps = [#id, #i], iterator_types = ["parallel"]} ins(%v : !v) outs(%v : !v) { ^b(%x: f32, %y: f32): linalg.yield %x : f32 } -> !v
  // CHECK: cannot have symbols in its maps
  linalg.generic {indexing_maps = [affine_map<(i)[s] -> (i)>, #id], iterator_types = ["parallel"]} ins(%v : !v) outs(%v : !v) { ^b(%x: f32, %y: f32): linalg.yield %x : f32 } -> !v
  // CHECK: has more than 32 loops
  linalg.generic {indexing_maps = [affine_map<(d0, d1, d2, d3, d4, d5, d6, d7, d8, d9, d10, d11, d12, d13, d14, d15, d16, d17, d18, d19, d20, d21, d22, d23, d24, d25, d26, d27, d28, d29, d30, d31, d32) -> (d0)>, #id], iterator_types = ["parallel"]} ins(%v : !v) outs(%v : !v) { ^b(%x: f32, %y: f32): linalg.yield %x : f32 } -> !v
  // CHECK: needs 'iterator_types' to say parallel or reduction for each loop
  linalg.generic {indexing_maps = [#id, #id], iterator_types = ["sideways"]} ins(%v : !v) outs(%v : !v) { ^b(%x: f32, %y: f32): linalg.yield %x : f32 } -> !v
  // CHECK: needs operand 0 to have rank 1, but it is tensor<4x4xf32>
  linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel"]} ins(%t : !t) outs(%v : !v) { ^b(%x: f32, %y: f32): linalg.yield %x : f32 } -> !v
  // CHECK: has no operand dimension that gives loop d1 its extent
  linalg.generic {indexing_maps = [#i, #i], iterator_types = ["parallel", "parallel"]} ins(%v : !v) outs(%v : !v) { ^b(%x: f32, %y: f32): linalg.yield %x : f32 } -> !v
  // CHECK: cannot mix tensors and memrefs
  linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel"]} ins(%m : memref<4xf32>) outs(%v : !v) { ^b(%x: f32, %y: f32): linalg.yield %x : f32 } -> !v
  // CHECK: cannot have f32 as an init
  linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel"]} ins(%v : !v) outs(%s : f32) { ^b(%x: f32, %y: f32): linalg.yield %x : f32 } -> !v
  // CHECK: has the wrong number of results: 0 instead of 1
  linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel"]} ins(%v : !v) outs(%v : !v) { ^b(%x: f32, %y: f32): linalg.yield %x : f32 }
  // CHECK: needs a result to be tensor<4xf32>, but it is tensor<?xf32>
  linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel"]} ins(%v : !v) outs(%v : !v) { ^b(%x: f32, %y: f32): linalg.yield %x : f32 } -> !d
  // CHECK: needs block arguments of the types (i32, f32), not (f32, f32)
  linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel"]} ins(%n : !n) outs(%v : !v) { ^b(%x: f32, %y: f32): linalg.yield %x : f32 } -> !v
  // CHECK: needs operands of the types (f32), not ()
  linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel"]} ins(%v : !v) outs(%v : !v) { ^b(%x: f32, %y: f32): linalg.yield } -> !v
  // CHECK: needs a region that ends with 'linalg.yield'
  linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel"]} ins(%v : !v) outs(%v : !v) { ^b(%x: f32, %y: f32): } -> !v
  // CHECK: asks for loop 1 of 1
  linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel"]} ins(%v : !v) outs(%v : !v) { ^b(%x: f32, %y: f32): linalg.index 1 : index linalg.yield %x : f32 } -> !v
  // CHECK: is out of range in dimension 0 of operand 0, tensor<4xf32>: d0 + 1 reaches 4
  linalg.generic {indexing_maps = [affine_map<(i) -> (i + 1)>, #id], iterator_types = ["parallel"]} ins(%v : !v) outs(%v : !v) { ^b(%x: f32, %y: f32): linalg.yield %x : f32 } -> !v
  // CHECK: is out of range in dimension 0 of operand 0, tensor<4xf32>: -d0 + 2 reaches -1
  linalg.generic {indexing_maps = [affine_map<(i) -> (2 - i)>, #id], iterator_types = ["parallel"]} ins(%v : !v) outs(%v : !v) { ^b(%x: f32, %y: f32): linalg.yield %x : f32 } -> !v
  // CHECK: is out of range in dimension 0 of operand 0, tensor<4xf32>: (d0 mod 3) * 2 reaches 4
  linalg.generic {indexing_maps = [affine_map<(i) -> ((i mod 3) * 2)>, #id], iterator_types = ["parallel"]} ins(%v : !v) outs(%v : !v) { ^b(%x: f32, %y: f32): linalg.yield %x : f32 } -> !v
  // CHECK: cannot be shown to keep d0 * 9223372036854775807 within dimension 0 of operand 0
  linalg.generic {indexing_maps = [affine_map<(i) -> (i * 9223372036854775807)>, #id], iterator_types = ["parallel"]} ins(%v : !v) outs(%v : !v) { ^b(%x: f32, %y: f32): linalg.yield %x : f32 } -> !v
  // CHECK: is out of range in dimension 0 of operand 0, tensor<?xf32>: d0 - 1 reaches -1
  linalg.generic {indexing_maps = [affine_map<(i) -> (i - 1)>, #id], iterator_types = ["parallel"]} ins(%d : !d) outs(%v : !v) { ^b(%x: f32, %y: f32): linalg.yield %x : f32 } -> !v
  // CHECK: must be directly in the body of a structured op
  linalg.index 0 : index
  // CHECK: must be directly in the body of a structured op
  scf.for %i = %k to %k step %k { linalg.yield }

  // CHECK: needs operand 1 to have rank 1, but it is tensor<4x4xf32>
  linalg.dot ins(%v, %t : !v, !t) outs(%z : tensor<f32>) -> tensor<f32>
  // CHECK: gives loop d0 the extent 5 in operand 0, but 4 in operand 1
  %e = tensor.empty() : tensor<5xf32> linalg.copy ins(%e : tensor<5xf32>) outs(%v : !v) -> !v
  // CHECK: needs 2 inputs
  linalg.matmul ins(%t : !t) outs(%t : !t) -> !t
  // CHECK: needs an init
  linalg.matmul ins(%t, %t : !t, !t)
  // CHECK: needs one init
  linalg.copy ins(%v : !v) outs(%v, %v : !v, !v) -> (!v, !v)
  // CHECK: needs 2 inputs
  linalg.add ins(%v : !v) outs(%v : !v) -> !v
  // CHECK: needs a scalar input
  linalg.fill ins(%z : tensor<f32>) outs(%v : !v) -> !v
  // CHECK: cannot apply exp to i32
  linalg.exp ins(%n : !n) outs(%n : !n) -> !n
  // CHECK: computes f32, but its init holds i32
  linalg.exp ins(%v : !v) outs(%n : !n) -> !n
  // CHECK: cannot apply add to i32 and f32
  linalg.add ins(%n, %v : !n, !v) outs(%v : !v) -> !v
  // CHECK: needs a condition of i1
  linalg.select ins(%v, %v, %v : !v, !v, !v) outs(%v : !v) -> !v
  // CHECK: cannot cast f16 to bf16
  linalg.copy ins(%h : tensor<4xf16>) outs(%bf : tensor<4xbf16>) -> tensor<4xbf16>
  // CHECK: needs 'cast' to be #linalg.type_fn<cast_signed> or <cast_unsigned>
  linalg.copy {cast = 1} ins(%v : !v) outs(%v : !v) -> !v
  // CHECK: needs a known 'kind', such as #linalg.elementwise_kind<add>
  linalg.elementwise kind=#linalg.elementwise_kind<sin> ins(%v : !v) outs(%v : !v) -> !v
  // CHECK: needs a loop for each dimension of its init
  linalg.elementwise kind=#linalg.elementwise_kind<exp> indexing_maps = [#ij, #i] ins(%t : !t) outs(%v : !v) -> !v
  // CHECK: cannot transpose or broadcast operand 0 as (d0, d1) -> (d0, d1); use 'linalg.contract'
  linalg.matmul indexing_maps = [#ij, #ij, #ij] ins(%t, %t : !t, !t) outs(%t : !t) -> !t
  // CHECK: needs each loop in at least two operands
  linalg.contract indexing_maps = [#ij, #i, #i] ins(%t, %v : !t, !v) outs(%v : !v) -> !v
  // CHECK: needs a loop to sum over
  linalg.contract indexing_maps = [#i, #j, #ij] ins(%v, %v : !v, !v) outs(%t : !t) -> !t
  // CHECK: needs maps that list distinct loops
  linalg.contract indexing_maps = [affine_map<(i) -> (i, i)>, #id, #id] ins(%t, %v : !t, !v) outs(%v : !v) -> !v
  // CHECK: needs 'strides' to be a tensor<1xi64> of positive numbers
  linalg.pooling_nwc_sum {strides = dense<0> : tensor<1xi64>} ins(%c, %v : tensor<4x4x4xf32>, !v) outs(%c : tensor<4x4x4xf32>) -> tensor<4x4x4xf32>
  // CHECK: is out of range in dimension 0 of operand 0, tensor<4xf32>: d0 + d1 reaches 6
  linalg.conv_1d ins(%v, %v : !v, !v) outs(%v : !v) -> !v
  // CHECK: has a body other than cast(a); use 'linalg.generic' for it
  "linalg.copy"(%v, %v) ({ ^b(%x: f32, %y: f32): linalg.yield %y : f32 }) : (!v, !v) -> !v

  // CHECK: needs a permutation of 2 dimensions
  linalg.transpose ins(%t : !t) outs(%t : !t) permutation = [1, 1]
  // CHECK: needs distinct 'dimensions' below 2
  linalg.broadcast ins(%v : !v) outs(%t : !t) dimensions = [2]
  // CHECK: cannot have a scalar input
  linalg.broadcast ins(%s : f32) outs(%v : !v) dimensions = [0]
  // CHECK: needs 'dimensions' in increasing order
  linalg.reduce { arith.addf } ins(%t : !t) outs(%z : tensor<f32>) dimensions = [1, 0]
  // CHECK: needs as many inits as inputs
  linalg.reduce { arith.addf } ins(%t, %t : !t, !t) outs(%v : !v) dimensions = [0]
  // CHECK: needs one init in its short form
  linalg.map { math.exp } ins(%v : !v)
  // CHECK: is no op on scalars
  linalg.map { scf.if } ins(%v : !v) outs(%v : !v)

  // CHECK: has no dimension 1
  linalg.softmax dimension(1) ins(%v : !v) outs(%v : !v) -> !v
  // CHECK: 'dimension' {{.*}}an i64
  "linalg.softmax"(%v, %v) {dimension = 0 : si64} : (!v, !v) -> !v
  // CHECK: needs floats
  linalg.softmax dimension(0) ins(%n : !n) outs(%n : !n) -> !n
  // CHECK: cannot mix tensors and memrefs
  linalg.softmax dimension(0) ins(%m : memref<4xf32>) outs(%v : !v) -> !v
  // CHECK: needs distinct 'inner_dims_pos' below 1
  linalg.pack %d inner_dims_pos = [1] inner_tiles = [4] into %t : !d -> !t
  // CHECK: needs 'outer_dims_perm' to permute 1 dimensions
  linalg.pack %d outer_dims_perm = [1] inner_dims_pos = [0] inner_tiles = [4] into %t : !d -> !t
  // CHECK: needs positive tile sizes
  linalg.pack %d inner_dims_pos = [0] inner_tiles = [0] into %t : !d -> !t
  // CHECK: needs a padding value, as 3 does not divide 4
  linalg.pack %v inner_dims_pos = [0] inner_tiles = [3] into %t : !v -> !t
  // CHECK: needs tensor<4x4xf32> to have the shape [1, 4]
  linalg.unpack %t inner_dims_pos = [0] inner_tiles = [4] into %v : !t -> !v
  // CHECK: needs the shape of tensor<4x4xf32> to end with [?]
  linalg.unpack %t inner_dims_pos = [0] inner_tiles = [%k] into %d : !t -> !d
  // CHECK: is out of range in dimension 0 of operand 0, tensor<4xf32>: d0 ceildiv 2 + 2 reaches 4
  linalg.generic {indexing_maps = [affine_map<(i) -> (i ceildiv 2 + 2)>, #id], iterator_types = ["parallel"]} ins(%v : !v) outs(%v : !v) { ^b(%x: f32, %o: f32): linalg.yield %x : f32 } -> !v
  // CHECK: cannot be shown to keep
  linalg.generic {indexing_maps = [affine_map<(i) -> (i * 0x4000000000000000 + 1)>, #id], iterator_types = ["parallel"]} ins(%v : !v) outs(%v : !v) { ^b(%x: f32, %o: f32): linalg.yield %x : f32 } -> !v
  // CHECK: cannot transpose or broadcast operand 0 as (d0, d1, d2, d3) -> (d3, d1)
  linalg.batch_matmul indexing_maps = [affine_map<(b, m, n, k) -> (k, m)>, affine_map<(b, m, n, k) -> (b, k, n)>, affine_map<(b, m, n, k) -> (b, m, n)>] ins(%t, %c : !t, tensor<4x4x4xf32>) outs(%c : tensor<4x4x4xf32>) -> tensor<4x4x4xf32>
  // CHECK: needs 'indexing_maps' to list 3 affine maps
  linalg.contract indexing_maps = [#ij] ins(%t, %t : !t, !t) outs(%t : !t) -> !t
  return
}
