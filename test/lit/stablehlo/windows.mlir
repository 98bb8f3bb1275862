// Convolutions, and folds over windows.
// RUN: kiln opt %s --emit=linalg -o %t
// RUN: FileCheck %s < %t
// RUN: mlir-opt %t -o /dev/null

// RUN: kiln run %s -q --function=padded --input=1x3x3x2xf32=-4,3,-1,6,2,-2,5,1,-3,4,0,-4,3,-1,6,2,-2,5 \
// RUN:   --input=2x2x2x1xf32=-4,-1,2,5,-3,0,3,6 --expected_output=1x2x3x1xf32=45,-3,-6,14,-6,10
// CHECK-LABEL: @padded(
// CHECK: linalg.conv_2d_nhwc_hwcf
func.func @padded(%x: tensor<?x?x?x?xf32>, %y: tensor<2x2x2x1xf32>) -> tensor<?x?x?x?xf32> {
  %r = stablehlo.convolution(%x, %y) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f],
      window = {stride = [2, 1], pad = [[1, 0], [0, 1]]} {feature_group_count = 1, batch_group_count = 1}
      : (tensor<?x?x?x?xf32>, tensor<2x2x2x1xf32>) -> tensor<?x?x?x?xf32>
  return %r : tensor<?x?x?x?xf32>
}

// RUN: kiln run %s -q --function=depthwise --input=1x5x2xf32=-4,3,-1,6,2,-2,5,1,-3,4 \
// RUN:   --input=2x1x2xf32=-4,-1,2,5 --expected_output=1x3x2xf32=20,-13,14,-1,-14,22
// CHECK-LABEL: @depthwise(
// CHECK: linalg.depthwise_conv_1d_nwc_wc 
func.func @depthwise(%x: tensor<1x5x2xf32>, %y: tensor<2x1x2xf32>) -> tensor<1x3x2xf32> {
  %r = stablehlo.convolution(%x, %y) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f],
      window = {rhs_dilate = [2]} {feature_group_count = 2, batch_group_count = 1}
      : (tensor<1x5x2xf32>, tensor<2x1x2xf32>) -> tensor<1x3x2xf32>
  return %r : tensor<1x3x2xf32>
}

// RUN: kiln run %s -q --function=grouped_and_reversed --input=1x4x3xf32=-4,3,-1,6,2,-2,5,1,-3,4,0,-4 \
// RUN:   --input=4x2x2xf32=-4,-1,2,5,-3,0,3,6,-2,1,4,-4,-1,2,5,-3 \
// RUN:   --expected_output=1x4x3xf32=-8,7,0,-3,12,-3,-2,1,-10,-1,2,-17
func.func @grouped_and_reversed(%x: tensor<1x4x3xf32>, %y: tensor<4x2x2xf32>) -> tensor<1x4x3xf32> {
  %r = stablehlo.convolution(%x, %y) dim_numbers = [b, f, 0]x[o, i, 0]->[b, f, 0],
      window = {pad = [[-1, 0]], lhs_dilate = [2], reverse = [true]} {feature_group_count = 2, batch_group_count = 1}
      : (tensor<1x4x3xf32>, tensor<4x2x2xf32>) -> tensor<1x4x3xf32>
  return %r : tensor<1x4x3xf32>
}

// RUN: kiln run %s -q --function=batch_groups --input=2x3x1xi32=-4,3,-1,6,2,-2 \
// RUN:   --input=2x1x4xi32=-4,-1,2,5,-3,0,3,6 --expected_output=1x2x4xi32=7,4,18,42,-9,-3,-2,-2
func.func @batch_groups(%x: tensor<2x3x1xi32>, %y: tensor<2x1x4xi32>) -> tensor<1x2x4xi32> {
  %r = stablehlo.convolution(%x, %y) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f],
      window = {} {feature_group_count = 1, batch_group_count = 2}
      : (tensor<2x3x1xi32>, tensor<2x1x4xi32>) -> tensor<1x2x4xi32>
  return %r : tensor<1x2x4xi32>
}

// RUN: kiln run %s -q --function=kernel_too_large --input=1x1x2xf32=0,7 --input=1x1x3xf32=0,7,3 \
// RUN:   --expected_output=1x1x0xf32=0
func.func @kernel_too_large(%x: tensor<?x?x?xf32>, %y: tensor<1x1x3xf32>) -> tensor<?x?x?xf32> {
  %r = stablehlo.convolution(%x, %y) dim_numbers = [b, f, 0]x[o, i, 0]->[b, f, 0],
      window = {} {feature_group_count = 1, batch_group_count = 1}
      : (tensor<?x?x?xf32>, tensor<1x1x3xf32>) -> tensor<?x?x?xf32>
  return %r : tensor<?x?x?xf32>
}

// RUN: kiln run %s -q --function=padding_from_an_operand --input=1x1x3xf32=-2,5,1 --input=1x1x2xf32=-2,5 \
// RUN:   --input=1x2xi32=2,-1 --expected_output=1x1x3xf32=0,-10,29
func.func @padding_from_an_operand(%x: tensor<?x?x?xf32>, %y: tensor<1x1x2xf32>, %z: tensor<1x2xi32>) -> tensor<?x?x?xf32> {
  %r = "stablehlo.dynamic_conv"(%x, %y, %z) {feature_group_count = 1, batch_group_count = 1,
      dimension_numbers = #stablehlo.conv<[b, f, 0]x[o, i, 0]->[b, f, 0]>}
      : (tensor<?x?x?xf32>, tensor<1x1x2xf32>, tensor<1x2xi32>) -> tensor<?x?x?xf32>
  return %r : tensor<?x?x?xf32>
}

// RUN: kiln run %s -q --function=max_pool --input=1x3x3x1xf32=-9,-2,-6,1,-3,-7,0,-4,-8 --input=f32=-inf \
// RUN:   --expected_output=1x2x2x1xf32=1,-6,0,-8
// CHECK-LABEL: @max_pool(
// CHECK: linalg.pooling_nhwc_max
func.func @max_pool(%x: tensor<1x3x3x1xf32>, %y: tensor<f32>) -> tensor<1x2x2x1xf32> {
  %r = "stablehlo.reduce_window"(%x, %y) <{window_dimensions = array<i64: 1, 2, 2, 1>,
      window_strides = array<i64: 1, 2, 2, 1>, padding = dense<[[0, 0], [0, 1], [0, 1], [0, 0]]> : tensor<4x2xi64>}> ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %c = stablehlo.maximum %a, %b : tensor<f32>
    stablehlo.return %c : tensor<f32>
  }) : (tensor<1x3x3x1xf32>, tensor<f32>) -> tensor<1x2x2x1xf32>
  return %r : tensor<1x2x2x1xf32>
}

// RUN: kiln run %s -q --function=init_counts_once --input=3xf32=1,2,3 --input=f32=100 \
// RUN:   --expected_output=6xf32=101,101,103,102,105,103
func.func @init_counts_once(%x: tensor<?xf32>, %y: tensor<f32>) -> tensor<?xf32> {
  %r = "stablehlo.reduce_window"(%x, %y) <{window_dimensions = array<i64: 3>,
      base_dilations = array<i64: 2>, padding = dense<[[2, 1]]> : tensor<1x2xi64>}> ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %c = stablehlo.add %a, %b : tensor<f32>
    stablehlo.return %c : tensor<f32>
  }) : (tensor<?xf32>, tensor<f32>) -> tensor<?xf32>
  return %r : tensor<?xf32>
}

// RUN: kiln run %s -q --function=padding_is_never_folded --input=3xi32=1,2,3 --input=i32=5 \
// RUN:   --expected_output=4xi32=4,2,0,2
func.func @padding_is_never_folded(%x: tensor<3xi32>, %y: tensor<i32>) -> tensor<4xi32> {
  %r = "stablehlo.reduce_window"(%x, %y) <{window_dimensions = array<i64: 2>,
      padding = dense<[[1, 1]]> : tensor<1x2xi64>}> ({
  ^bb0(%a: tensor<i32>, %b: tensor<i32>):
    %c = stablehlo.subtract %a, %b : tensor<i32>
    stablehlo.return %c : tensor<i32>
  }) : (tensor<3xi32>, tensor<i32>) -> tensor<4xi32>
  return %r : tensor<4xi32>
}

// One loop, and no window.
// RUN: kiln run %s -q --function=running_sum --input=3x2xf32=0,7,3,10,6,2 --input=f32=0 \
// RUN:   --expected_output=3x2xf32=0,7,3,17,9,19
// CHECK-LABEL: @running_sum(
// CHECK-NOT: tensor.pad
// CHECK: scf.for 
func.func @running_sum(%x: tensor<3x2xf32>, %y: tensor<f32>) -> tensor<3x2xf32> {
  %r = "stablehlo.reduce_window"(%x, %y) <{window_dimensions = array<i64: 3, 1>,
      padding = dense<[[2, 0], [0, 0]]> : tensor<2x2xi64>}> ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %c = stablehlo.add %a, %b : tensor<f32>
    stablehlo.return %c : tensor<f32>
  }) : (tensor<3x2xf32>, tensor<f32>) -> tensor<3x2xf32>
  return %r : tensor<3x2xf32>
}

// RUN: kiln run %s -q --function=running_max_backwards --input=2x4xui8=0,101,202,47,148,249,94,195 \
// RUN:   --input=ui8=0 --expected_output=2x4xui8=202,202,202,47,249,249,195,195
// CHECK-LABEL: @running_max_backwards(
// CHECK-NOT: tensor.pad
// CHECK: scf.for 
func.func @running_max_backwards(%x: tensor<2x4xui8>, %y: tensor<ui8>) -> tensor<2x4xui8> {
  %r = "stablehlo.reduce_window"(%x, %y) <{window_dimensions = array<i64: 1, 4>,
      padding = dense<[[0, 0], [0, 3]]> : tensor<2x2xi64>}> ({
  ^bb0(%a: tensor<ui8>, %b: tensor<ui8>):
    %c = stablehlo.maximum %a, %b : tensor<ui8>
    stablehlo.return %c : tensor<ui8>
  }) : (tensor<2x4xui8>, tensor<ui8>) -> tensor<2x4xui8>
  return %r : tensor<2x4xui8>
}

// The first of equal elements is chosen, and padding never is.
// RUN: kiln run %s -q --function=select_and_scatter --input=4xf32=-3,-1,-1,-5 --input=6xf32=1,2,4,8,16,32 \
// RUN:   --input=f32=0.5 --expected_output=4xf32=1.5,6.5,8.5,16.5
// CHECK-LABEL: @select_and_scatter(
func.func @select_and_scatter(%x: tensor<4xf32>, %y: tensor<6xf32>, %z: tensor<f32>) -> tensor<4xf32> {
  %r = "stablehlo.select_and_scatter"(%x, %y, %z) <{window_dimensions = array<i64: 2>,
      padding = dense<[[1, 2]]> : tensor<1x2xi64>}> ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %p = stablehlo.compare GE, %a, %b : (tensor<f32>, tensor<f32>) -> tensor<i1>
    stablehlo.return %p : tensor<i1>
  }, {
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %c = stablehlo.add %a, %b : tensor<f32>
    stablehlo.return %c : tensor<f32>
  }) : (tensor<4xf32>, tensor<6xf32>, tensor<f32>) -> tensor<4xf32>
  return %r : tensor<4xf32>
}

// RUN: kiln run %s -q --function=empty_lists_are_defaults --input=1x3x1xf32=1,2,3 --input=2x1x1xf32=1,10 \
// RUN:   --expected_output=1x2x1xf32=21,32
func.func @empty_lists_are_defaults(%x: tensor<1x3x1xf32>, %y: tensor<2x1x1xf32>) -> tensor<1x2x1xf32> {
  %r = stablehlo.convolution(%x, %y) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f],
      window = {stride = [], pad = [], lhs_dilate = [], rhs_dilate = [], reverse = []}
      : (tensor<1x3x1xf32>, tensor<2x1x1xf32>) -> tensor<1x2x1xf32>
  return %r : tensor<1x2x1xf32>
}
