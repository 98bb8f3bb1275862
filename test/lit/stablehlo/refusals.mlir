// RUN: refuses-each %s | FileCheck %s

!m = tensor<2x3xf32>
!f = tensor<f32>
!n = tensor<i32>
!b = tensor<i1>
!v = tensor<3xi32>

func.func @main(%m: !m, %f: !f, %n: !n, %b: !b, %v: !v, %state: tensor<2xui64>, %pair: tuple<!f, !n>) {
  // CHECK: 'stablehlo.fft' is not supported
  stablehlo.fft %m, type = RFFT, length = [3] : (!m) -> !m
  // CHECK: 'stablehlo.custom_call @lapack_sgesdd_ffi' is not supported
  stablehlo.custom_call @lapack_sgesdd_ffi(%m) {mhlo.backend_config = {mode = 65 : ui8}} : (!m) -> !m
  // CHECK: the attribute 'saturate' of 'stablehlo.add' is not supported
  stablehlo.add %m, %m {saturate} : !m
  // CHECK: 'stablehlo.add' takes no "FAST" here
  stablehlo.add FAST, %m, %m : !m
  // CHECK: needs operands of one shape, but has tensor<2x3xf32> and tensor<f32>
  stablehlo.add %m, %f : (!m, !f) -> !m
  // CHECK: needs one element type, but has f32 and i32
  stablehlo.add %f, %n : (!f, !n) -> !f
  // CHECK: 'stablehlo.sqrt' takes no elements of type i32
  stablehlo.sqrt %n : !n
  // CHECK: gives elements of type i1, not f32
  stablehlo.compare LT, %f, %f : (!f, !f) -> !f
  // CHECK: the choices are: EQ NE GE GT LE LT
  stablehlo.compare LESS, %f, %f : (!f, !f) -> !b
  // CHECK: needs a condition of i1
  stablehlo.select %n, %f, %f : !n, !f
  // CHECK: expected a format such as 'e5m10', found 'half'
  stablehlo.reduce_precision %f, format = half : !f
  // CHECK: needs an exponent of at least one bit
  stablehlo.reduce_precision %f, format = e0m2 : !f
  // CHECK: needs an operand whose last dimension has size 2
  stablehlo.bitcast_convert %m : (!m) -> tensor<2xf64>
  // CHECK: cannot broadcast the size 3 to 4
  stablehlo.broadcast_in_dim %v, dims = [0] : (!v) -> tensor<4xi32>
  // CHECK: needs one number in 'broadcast_dimensions' for each dimension of its operand
  stablehlo.broadcast_in_dim %v, dims = [] : (!v) -> !v
  // CHECK: has the negative size -1
  stablehlo.broadcast %n, sizes = [-1] : (!n) -> !v
  // CHECK: cannot put 6 elements into a shape of 5
  stablehlo.reshape %m : (!m) -> tensor<5xf32>
  // CHECK: needs a result with a static shape
  stablehlo.iota dim = 0 : tensor<?xf32>
  // CHECK: needs a list of 2 integers as operand 1, not tensor<3xi32>
  stablehlo.dynamic_reshape %m, %v : (!m, !v) -> tensor<?x?xf32>
  // CHECK: needs a permutation of 2 dimensions
  stablehlo.transpose %m, dims = [0] : (!m) -> !m
  // CHECK: cannot join tensor<3xi32> and tensor<i32> along dimension 0
  stablehlo.concatenate %v, %n, dim = 0 : (!v, !n) -> !v
  // CHECK: needs the limit in dimension 0 to be at most 3, not 4
  stablehlo.slice %v [1:4] : (!v) -> !v
  // CHECK: needs the stride in dimension 0 to be at least 1, not 0
  stablehlo.slice %v [0:3:0] : (!v) -> !v
  // CHECK: needs one start index for each of its 2 dimensions
  stablehlo.dynamic_slice %m, %n, sizes = [1, 1] : (!m, !n) -> tensor<1x1xf32>
  // CHECK: needs the padded size in dimension 0 to be at least 0, not -1
  stablehlo.pad %v, %n, low = [-4], high = [0], interior = [0] : (!v, !n) -> !v
  // CHECK: in 'edge_padding_low', which is too large
  stablehlo.pad %v, %n, low = [9223372036854775807], high = [1], interior = [0] : (!v, !n) -> !v
  // CHECK: needs distinct dimensions below 2 in 'dimensions'
  stablehlo.reduce(%m init: %f) applies stablehlo.add across dimensions = [1, 1] : (!m, !f) -> !f
  // CHECK: 'applies' needs one input
  stablehlo.reduce(%m init: %f), (%m init: %f) applies stablehlo.add across dimensions = [0, 1] : (!m, !m, !f, !f) -> (!f, !f)
  // CHECK: needs one element for each feature as operand 1
  "stablehlo.batch_norm_training"(%m, %f, %f) {epsilon = 0.1, feature_index = 0} : (!m, !f, !f) -> (!m, !f, !f)
  // CHECK: a layout must list 'i', 'o' and the spatial dimensions from 0, each once
  stablehlo.convolution(%m, %m) dim_numbers = [b, f]x[i, 0]->[b, f], window = {} : (!m, !m) -> !m
  // CHECK: expected '='
  "stablehlo.dot_general"(%m, %m) {dot_dimension_numbers = #stablehlo.dot<lhs_contracting_dimensions [0]>} : (!m, !m) -> !m
  // CHECK: needs one i1 from its condition
  stablehlo.while(%x = %n) : !n cond { stablehlo.return %x : !n } do { stablehlo.return %x : !n }
  // CHECK: needs 1 results from region 1, not 0
  stablehlo.while(%x = %n) : !n cond { stablehlo.return %b : !b } do { stablehlo.return }
  // CHECK: has tensor<f32> where it needs tensor<i32>
  "stablehlo.if"(%b) ({ stablehlo.return %n : !n }, { stablehlo.return %f : !f }) : (!b) -> !n
  // CHECK: chooses by a tensor<i32>
  "stablehlo.case"(%b) ({ stablehlo.return }) : (!b) -> ()
  // CHECK: asks for element 2 of a tuple of 2
  stablehlo.get_tuple_element %pair[2] : (tuple<!f, !n>) -> !n
  // CHECK: is supported only on one device, but its 'replica_groups' names device 1
  "stablehlo.all_gather"(%v) {all_gather_dim = 0, replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>} : (!v) -> tensor<6xi32>
  // CHECK: needs a state of 128 or 192 bits
  stablehlo.rng_bit_generator %v, algorithm = PHILOX : (!v) -> (!v, !v)
  // CHECK: is not supported in a loop, where it would repeat its numbers
  stablehlo.while() cond { stablehlo.return %b : !b } do { %r = stablehlo.rng %f, %f, %v, distribution = NORMAL : (!f, !f, !v) -> tensor<?x?x?xf32> stablehlo.return }
  // CHECK: needs the code of one of the letters LU as its 'uplo'
  stablehlo.custom_call @lapack_spotrf_ffi(%m) {mhlo.backend_config = {uplo = 65 : ui8}} : (!m) -> (!m, !n)
  // CHECK: and one function in 'called_computations'
  stablehlo.custom_call @ApproxTopK(%m, %f) : (!m, !f) -> !m
  // CHECK: needs a name as its 'decomposition'
  stablehlo.composite "my.op" %m : (!m) -> !m
  %none = torch.constant.none
  // CHECK: 'stablehlo.concatenate' needs a tensor as operand 1
  stablehlo.concatenate %m, %none, dim = 0 : (!m, !torch.none) -> !m
  return
}
