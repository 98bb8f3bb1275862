// An op without a reduction is vectorized whatever its maps are, and rows with short gaps are read
// whole, up to their last element and no further.
// RUN: %same %s
// RUN: kiln opt %s --cpu=x86-64-v3 --emit=llvm | FileCheck %s --implicit-check-not='load i8'
// CHECK: load <{{[0-9]+}} x i8>

func.func @every_fourth(%a: tensor<1021xi8>, %b: tensor<511xi8>) -> tensor<256xi8> {
  %empty = tensor.empty() : tensor<256xi8>
  %r = linalg.generic {indexing_maps = [affine_map<(i) -> (i * 4)>, affine_map<(i) -> (i * 2)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%a, %b : tensor<1021xi8>, tensor<511xi8>) outs(%empty : tensor<256xi8>) {
  ^bb0(%x: i8, %y: i8, %out: i8):
    %0 = arith.subi %x, %y : i8
    linalg.yield %0 : i8
  } -> tensor<256xi8>
  return %r : tensor<256xi8>
}
