// An element of a small integer tensor is computed by the host, through the ops that make it.
// RUN: kiln opt %s --emit=dispatches | FileCheck %s --implicit-check-not=call
// RUN: kiln run %s --function=main --input=i32=7 --input=i32=1 --expected_output=i32=7 --expected_output=i32=37
// RUN: kiln run %s --function=iota --input=6xf32=1 --expected_output=2x3xf32=1

#id = affine_map<(i) -> (i)>

// CHECK-LABEL: func.func @main
func.func @main(%x: i32, %y: i32) -> (i32, i32) {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %table = arith.constant dense<[[-1, -2, -3], [10, 20, 30]]> : tensor<2x3xi32>
  %row = tensor.extract_slice %table[1, 0] [1, 3] [1, 1] : tensor<2x3xi32> to tensor<3xi32>
  %list = tensor.from_elements %y, %y, %y : tensor<3xi32>
  %chosen = linalg.generic {indexing_maps = [#id, affine_map<(i) -> ()>, #id], iterator_types = ["parallel"]}
      ins(%row, %x : tensor<3xi32>, i32) outs(%list : tensor<3xi32>) {
  ^bb0(%entry: i32, %scalar: i32, %old: i32):
    %ten = arith.constant 10 : i32
    %is_first = arith.cmpi eq, %entry, %ten : i32
    %product = arith.muli %entry, %old : i32
    %sum = arith.addi %product, %scalar : i32
    %value = arith.select %is_first, %scalar, %sum : i32
    linalg.yield %value : i32
  } -> tensor<3xi32>
  %0 = tensor.extract %chosen[%c0] : tensor<3xi32>
  %1 = tensor.extract %chosen[%c2] : tensor<3xi32>
  return %0, %1 : i32, i32
}

// CHECK-LABEL: func.func @iota
func.func @iota(%x: tensor<6xf32>) -> tensor<?x?xf32> {
  %count = stablehlo.iota dim = 0 : tensor<4xi32>
  %shape = stablehlo.slice %count [2:4] : (tensor<4xi32>) -> tensor<2xi32>
  %0 = stablehlo.dynamic_reshape %x, %shape : (tensor<6xf32>, tensor<2xi32>) -> tensor<?x?xf32>
  return %0 : tensor<?x?xf32>
}
