// Malformed products, gathers, scatters, windows and sorts.
// RUN: refuses-each %s | FileCheck %s

func.func @main(
    %s: tensor<f32>,
    %v: tensor<3xf32>,
    %m: tensor<2x3xf32>,
    %q: tensor<3x3xf32>,
    %image: tensor<1x4x5xf32>,
    %kernel: tensor<2x3x2xf32>,
    %i: tensor<2xi32>,
    %column: tensor<2x1xi32>,
    %pair: tensor<2x2xi32>) {
  // CHECK: error: 'stablehlo.dot' needs dimension 0 of operand 1 to be 3, not 2
  %r = "stablehlo.dot"(%m, %m) : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  // CHECK: error: 'stablehlo.dot' needs operand 0 to have rank at most 2, not 3
  %r = "stablehlo.dot"(%image, %v) : (tensor<1x4x5xf32>, tensor<3xf32>) -> tensor<f32>
  // CHECK: error: 'stablehlo.dot' cannot sum products of f32 as i32
  %r = "stablehlo.dot"(%m, %v) : (tensor<2x3xf32>, tensor<3xf32>) -> tensor<2xi32>
  // CHECK: error: 'stablehlo.dot_general' needs distinct batching and contracting dimensions below 2 in its lhs
  %r = "stablehlo.dot_general"(%m, %m) {dot_dimension_numbers = #stablehlo.dot<lhs_contracting_dimensions = [2], rhs_contracting_dimensions = [0]>} : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<f32>
  // CHECK: error: 'stablehlo.dot_general' needs as many batching and contracting dimensions in its lhs as in its rhs
  %r = "stablehlo.dot_general"(%m, %m) {dot_dimension_numbers = #stablehlo.dot<lhs_contracting_dimensions = [0]>} : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<f32>
  // CHECK: error: 'stablehlo.einsum' has the equation "ij,j->i", which does not fit operand 1, which has rank 2
  %r = "stablehlo.einsum"(%m, %q) {einsum_config = "ij,j->i"} : (tensor<2x3xf32>, tensor<3x3xf32>) -> tensor<2xf32>
  // CHECK: error: 'stablehlo.einsum' has the equation "ij->i", which has no term for operand 1
  %r = "stablehlo.einsum"(%m, %q) {einsum_config = "ij->i"} : (tensor<2x3xf32>, tensor<3x3xf32>) -> tensor<2xf32>
  // CHECK: error: 'stablehlo.unary_einsum' has the equation "ij->k", which has 'k' only in its result
  %r = "stablehlo.unary_einsum"(%m) {einsum_config = "ij->k"} : (tensor<2x3xf32>) -> tensor<2xf32>
  // CHECK: error: 'stablehlo.unary_einsum' has the equation "ij->ii", which has 'i' twice in its result
  %r = "stablehlo.unary_einsum"(%m) {einsum_config = "ij->ii"} : (tensor<2x3xf32>) -> tensor<2xf32>
  // CHECK: error: 'stablehlo.unary_einsum' has the equation "ij,k", which should end before ',k'
  %r = "stablehlo.unary_einsum"(%m) {einsum_config = "ij,k"} : (tensor<2x3xf32>) -> tensor<2xf32>
  // CHECK: error: 'stablehlo.cholesky' needs dimension 1 of operand 0 to be 2, not 3
  %r = "stablehlo.cholesky"(%m) : (tensor<2x3xf32>) -> tensor<2x3xf32>
  // CHECK: error: 'stablehlo.cholesky' needs floats as operand 0, not tensor<2x2xi32>
  %r = "stablehlo.cholesky"(%pair) : (tensor<2x2xi32>) -> tensor<2x2xi32>
  // CHECK: error: 'stablehlo.gather' needs integers as operand 1, not tensor<3xf32>
  %r = "stablehlo.gather"(%m, %v) {dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>, slice_sizes = array<i64: 1, 3>} : (tensor<2x3xf32>, tensor<3xf32>) -> tensor<3x3xf32>
  // CHECK: error: 'stablehlo.gather' needs the size of a window in dimension 1 to be at most 3, not 4
  %r = "stablehlo.gather"(%m, %i) {dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>, slice_sizes = array<i64: 1, 4>} : (tensor<2x3xf32>, tensor<2xi32>) -> tensor<2x4xf32>
  // CHECK: error: 'stablehlo.gather' needs the size of a window in dimension 0 to be at most 1, not 2
  %r = "stablehlo.gather"(%m, %i) {dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>, slice_sizes = array<i64: 2, 3>} : (tensor<2x3xf32>, tensor<2xi32>) -> tensor<2x3xf32>
  // CHECK: error: 'stablehlo.gather' needs the length of an index vector to be 1, not 2
  %r = "stablehlo.gather"(%m, %pair) {dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>, slice_sizes = array<i64: 1, 3>} : (tensor<2x3xf32>, tensor<2x2xi32>) -> tensor<2x3xf32>
  // CHECK: error: 'stablehlo.gather' has windows and indices that make rank 2, not 3
  %r = "stablehlo.gather"(%m, %i) {dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>, slice_sizes = array<i64: 1, 3>} : (tensor<2x3xf32>, tensor<2xi32>) -> tensor<2x3x1xf32>
  // CHECK: error: 'stablehlo.gather' needs an 'index_vector_dim' from 0 to 1
  %r = "stablehlo.gather"(%m, %i) {dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 2>, slice_sizes = array<i64: 1, 3>} : (tensor<2x3xf32>, tensor<2xi32>) -> tensor<2x3xf32>
  // CHECK: error: 'stablehlo.gather' needs distinct dimensions below 2 in 'start_index_map'
  %r = "stablehlo.gather"(%m, %i) {dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0], start_index_map = [2], index_vector_dim = 1>, slice_sizes = array<i64: 1, 3>} : (tensor<2x3xf32>, tensor<2xi32>) -> tensor<2x3xf32>
  // CHECK: error: 'stablehlo.gather' needs 2 dimensions in 'offset_dims', 'collapsed_slice_dims' and 'operand_batching_dims' together
  %r = "stablehlo.gather"(%m, %i) {dimension_numbers = #stablehlo.gather<offset_dims = [1], start_index_map = [0], index_vector_dim = 1>, slice_sizes = array<i64: 1, 3>} : (tensor<2x3xf32>, tensor<2xi32>) -> tensor<2x3xf32>
  // CHECK: error: 'stablehlo.gather' needs 'offset_dims' in ascending order
  %r = "stablehlo.gather"(%m, %i) {dimension_numbers = #stablehlo.gather<offset_dims = [1, 0], start_index_map = [0, 1]>, slice_sizes = array<i64: 1, 3>} : (tensor<2x3xf32>, tensor<2xi32>) -> tensor<1x3xf32>
  // CHECK: error: 'stablehlo.gather' cannot have a dimension of 'operand_batching_dims' in 'collapsed_slice_dims' or 'start_index_map'
  %r = "stablehlo.gather"(%m, %i) {dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1, operand_batching_dims = [0]>, slice_sizes = array<i64: 1, 3>} : (tensor<2x3xf32>, tensor<2xi32>) -> tensor<2x3xf32>
  // CHECK: error: 'stablehlo.gather' needs a dimension in 'start_indices_batching_dims', other than 'index_vector_dim', for each in 'operand_batching_dims'
  %r = "stablehlo.gather"(%m, %i) {dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1, operand_batching_dims = [1]>, slice_sizes = array<i64: 1, 3>} : (tensor<2x3xf32>, tensor<2xi32>) -> tensor<2x3xf32>
  // CHECK: error: 'stablehlo.dynamic_gather' needs a slice size for each of 1 dimensions, not 2
  %r = "stablehlo.dynamic_gather"(%v, %i, %i) {dimension_numbers = #stablehlo.gather<collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>} : (tensor<3xf32>, tensor<2xi32>, tensor<2xi32>) -> tensor<2xf32>
  // CHECK: error: 'stablehlo.torch_index_select' needs 'batch_dims' to be at most 'dim' and the rank of its indices
  %r = "stablehlo.torch_index_select"(%m, %i) {dim = 0, batch_dims = 1} : (tensor<2x3xf32>, tensor<2xi32>) -> tensor<3xf32>
  // CHECK: error: 'stablehlo.scatter' needs dimension 0 of operand 2 to be 2, not 3
  %r = "stablehlo.scatter"(%m, %i, %q) ({ ^bb0(%a: tensor<f32>, %b: tensor<f32>): stablehlo.return %a : tensor<f32> }) {scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>} : (tensor<2x3xf32>, tensor<2xi32>, tensor<3x3xf32>) -> tensor<2x3xf32>
  // CHECK: error: 'stablehlo.scatter' needs an input and updates for each of its results, and indices between them
  %r = "stablehlo.scatter"(%m, %i, %m, %m) ({ ^bb0(%a: tensor<f32>, %b: tensor<f32>): stablehlo.return %a : tensor<f32> }) {scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>} : (tensor<2x3xf32>, tensor<2xi32>, tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  // CHECK: error: 'stablehlo.scatter' cannot widen the i32 of operand 2 to f32
  %r = "stablehlo.scatter"(%m, %i, %pair) ({ ^bb0(%a: tensor<f32>, %b: tensor<f32>): stablehlo.return %a : tensor<f32> }) {scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>} : (tensor<2x3xf32>, tensor<2xi32>, tensor<2x2xi32>) -> tensor<2x3xf32>
  // CHECK: error: 'stablehlo.convolution' needs the number of input features to be 3, not 4
  %r = "stablehlo.convolution"(%image, %kernel) {dimension_numbers = #stablehlo.conv<[b, f, 0]x[o, i, 0]->[b, f, 0]>} : (tensor<1x4x5xf32>, tensor<2x3x2xf32>) -> tensor<1x2x4xf32>
  // CHECK: error: 'stablehlo.convolution' needs 'input_batch_dimension', 'input_feature_dimension' and 'input_spatial_dimensions' to name each of 2 dimensions once
  %r = "stablehlo.convolution"(%m, %m) {dimension_numbers = #stablehlo.conv<[b, f, 0]x[o, i, 0]->[b, f, 0]>} : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<1x2xf32>
  // CHECK: error: 'stablehlo.convolution' needs numbers from 1 to 2147483647 in 'window_strides', not 0
  %r = "stablehlo.convolution"(%image, %kernel) {dimension_numbers = #stablehlo.conv<[b, f, 0]x[o, i, 0]->[b, f, 0]>, window_strides = array<i64: 0>} : (tensor<1x4x5xf32>, tensor<2x3x2xf32>) -> tensor<1x2x4xf32>
  // CHECK: error: 'stablehlo.convolution' cannot have groups of both its features and its batch
  %r = "stablehlo.convolution"(%image, %kernel) {dimension_numbers = #stablehlo.conv<[b, f, 0]x[o, i, 0]->[b, f, 0]>, feature_group_count = 2, batch_group_count = 2} : (tensor<1x4x5xf32>, tensor<2x3x2xf32>) -> tensor<1x2x4xf32>
  // CHECK: error: 'stablehlo.convolution' needs the remainder of the batch by 4 groups to be 0, not 2
  %r = "stablehlo.convolution"(%kernel, %kernel) {dimension_numbers = #stablehlo.conv<[b, f, 0]x[o, i, 0]->[b, f, 0]>, batch_group_count = 4} : (tensor<2x3x2xf32>, tensor<2x3x2xf32>) -> tensor<1x2x1xf32>
  // CHECK: error: 'stablehlo.dynamic_conv' needs 2 amounts of padding, not 4
  %r = "stablehlo.dynamic_conv"(%kernel, %kernel, %pair) {dimension_numbers = #stablehlo.conv<[b, f, 0]x[o, i, 0]->[b, f, 0]>} : (tensor<2x3x2xf32>, tensor<2x3x2xf32>, tensor<2x2xi32>) -> tensor<2x2x1xf32>
  // CHECK: error: 'stablehlo.reduce_window' needs 2 numbers in 'window_dimensions', not 1
  %r = "stablehlo.reduce_window"(%m, %s) ({ ^bb0(%a: tensor<f32>, %b: tensor<f32>): stablehlo.return %a : tensor<f32> }) {window_dimensions = array<i64: 2>} : (tensor<2x3xf32>, tensor<f32>) -> tensor<2xf32>
  // CHECK: error: 'stablehlo.reduce_window' needs an input and an init for each result
  %r = "stablehlo.reduce_window"(%v, %s, %s) ({ ^bb0(%a: tensor<f32>, %b: tensor<f32>): stablehlo.return %a : tensor<f32> }) {window_dimensions = array<i64: 2>} : (tensor<3xf32>, tensor<f32>, tensor<f32>) -> tensor<2xf32>
  // CHECK: error: 'stablehlo.select_and_scatter' needs dimension 0 of operand 1 to be 2, not 3
  %r = "stablehlo.select_and_scatter"(%v, %v, %s) ({ ^bb0(%a: tensor<f32>, %b: tensor<f32>): stablehlo.return %a : tensor<f32> }, { ^bb0(%a: tensor<f32>, %b: tensor<f32>): stablehlo.return %a : tensor<f32> }) {window_dimensions = array<i64: 2>} : (tensor<3xf32>, tensor<3xf32>, tensor<f32>) -> tensor<3xf32>
  // CHECK: error: 'stablehlo.sort' needs i1 as result 0 of region 0, not f32
  %r = "stablehlo.sort"(%v) ({ ^bb0(%a: tensor<f32>, %b: tensor<f32>): stablehlo.return %a : tensor<f32> }) : (tensor<3xf32>) -> tensor<3xf32>
  // CHECK: error: 'stablehlo.sort' needs 1 result from region 0, not 0
  %r = "stablehlo.sort"(%v) ({ ^bb0(%a: tensor<f32>, %b: tensor<f32>): stablehlo.return }) : (tensor<3xf32>) -> tensor<3xf32>
  // CHECK: error: 'stablehlo.sort' needs operand 1 to have rank 1, not 2
  %r:2 = "stablehlo.sort"(%v, %m) ({ ^bb0(%a: tensor<f32>, %b: tensor<f32>): stablehlo.return %a : tensor<f32> }) : (tensor<3xf32>, tensor<2x3xf32>) -> (tensor<3xf32>, tensor<2x3xf32>)
  // CHECK: error: 'chlo.top_k' needs k to be at most 3, not 4
  %r:2 = "chlo.top_k"(%v) {k = 4} : (tensor<3xf32>) -> (tensor<4xf32>, tensor<4xi32>)
  // CHECK: error: 'chlo.top_k' needs two results, the second of integers
  %r:2 = "chlo.top_k"(%v) {k = 1} : (tensor<3xf32>) -> (tensor<1xf32>, tensor<1xf32>)
  // CHECK: error: 'stablehlo.convolution' needs rows of 2 integers as its attribute 'padding'
  stablehlo.convolution(%image, %image) dim_numbers = [b, f, 0]x[o, i, 0]->[b, f, 0], window = {pad = [[0], [0]]} : (tensor<1x4x5xf32>, tensor<1x4x5xf32>) -> tensor<1x1x1xf32>
  // CHECK: error: 'stablehlo.convolution' needs rows of 2 integers as its attribute 'padding'
  stablehlo.convolution(%image, %image) dim_numbers = [b, f, 0]x[o, i, 0]->[b, f, 0], window = {pad = dense<0> : tensor<2x1xi64>} : (tensor<1x4x5xf32>, tensor<1x4x5xf32>) -> tensor<1x1x1xf32>
  // CHECK: error: 'stablehlo.convolution' needs 2 amounts of padding, not 4
  stablehlo.convolution(%image, %image) dim_numbers = [b, f, 0]x[o, i, 0]->[b, f, 0], window = {pad = [[0, 0], [0, 0]]} : (tensor<1x4x5xf32>, tensor<1x4x5xf32>) -> tensor<1x1x1xf32>
  // CHECK: error: 'stablehlo.convolution' needs a padding from -2147483647 to 2147483647, not 2147483648
  stablehlo.convolution(%image, %image) dim_numbers = [b, f, 0]x[o, i, 0]->[b, f, 0], window = {pad = [[0, 2147483648]]} : (tensor<1x4x5xf32>, tensor<1x4x5xf32>) -> tensor<1x1x1xf32>
  // CHECK: error: 'stablehlo.convolution' needs a list of integers as its attribute 'window_strides'
  stablehlo.convolution(%image, %image) dim_numbers = [b, f, 0]x[o, i, 0]->[b, f, 0], window = {stride = [[1]]} : (tensor<1x4x5xf32>, tensor<1x4x5xf32>) -> tensor<1x1x1xf32>
  // CHECK: error: 'stablehlo.dynamic_conv' needs dimension 1 of operand 2 to be 2, not 1
  "stablehlo.dynamic_conv"(%image, %image, %column) {dimension_numbers = #stablehlo.conv<[b, f, 0]x[o, i, 0]->[b, f, 0]>} : (tensor<1x4x5xf32>, tensor<1x4x5xf32>, tensor<2x1xi32>) -> tensor<1x1x1xf32>
  return
}
