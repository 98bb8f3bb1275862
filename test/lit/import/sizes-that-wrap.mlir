// A size that passes 2^63 is refused, and does not wrap into range.

// RUN: exits 2 kiln run %s -s none --function=pad --input=4xi32=1 --input=index=9223372036854775807 \
// RUN:   | FileCheck %s --check-prefix=PAD
// PAD: error: tensor.pad adds {{.+}} elements to dimension 0, but can add at most
func.func @pad(%t: tensor<4xi32>, %n: index) -> tensor<?xi32> {
  %zero = arith.constant 0 : i32
  %0 = tensor.pad %t low[%n] high[%n] {
  ^bb0(%i: index):
    tensor.yield %zero : i32
  } : tensor<4xi32> to tensor<?xi32>
  return %0 : tensor<?xi32>
}

// RUN: exits 2 kiln run %s -s none --function=stride --input=4xi32=1 --input=5xi32=1 \
// RUN:   | FileCheck %s --check-prefix=STRIDE
// STRIDE: error: the access of linalg.generic to dimension 0 of operand 0 is out of range
func.func @stride(%t: tensor<?xi32>, %out: tensor<?xi32>) -> tensor<?xi32> {
  %0 = linalg.generic {
      indexing_maps = [affine_map<(i) -> (i * 4611686018427387904)>, affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]} ins(%t : tensor<?xi32>) outs(%out : tensor<?xi32>) {
  ^bb0(%x: i32, %old: i32):
    linalg.yield %x : i32
  } -> tensor<?xi32>
  return %0 : tensor<?xi32>
}

// RUN: exits 2 kiln run %s -s none --function=slice --input=4xi32=1 | FileCheck %s --check-prefix=SLICE
// SLICE: error: dimension 0 of tensor.extract_slice is out of range
func.func @slice(%t: tensor<?xi32>) -> tensor<2xi32> {
  %0 = tensor.extract_slice %t[9223372036854775807] [2] [1] : tensor<?xi32> to tensor<2xi32>
  return %0 : tensor<2xi32>
}
