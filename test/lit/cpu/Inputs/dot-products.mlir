// Products of narrow numbers. Each CALL line gives a function's result type and its arguments'.
#mk = affine_map<(m, n, k) -> (m, k)>
#km = affine_map<(m, n, k) -> (k, m)>
#kn = affine_map<(m, n, k) -> (k, n)>
#nk = affine_map<(m, n, k) -> (n, k)>
#mn = affine_map<(m, n, k) -> (m, n)>

// CALL: signed 7x20xi32 7x133xi8 133x20xi8 7x20xi32
func.func @signed(%a: tensor<7x133xi8>, %b: tensor<133x20xi8>, %c: tensor<7x20xi32>) -> tensor<7x20xi32> {
  %r = linalg.matmul ins(%a, %b : tensor<7x133xi8>, tensor<133x20xi8>) outs(%c : tensor<7x20xi32>) -> tensor<7x20xi32>
  return %r : tensor<7x20xi32>
}

// CALL: unsigned 4x6xi32 4x10xi8 10x6xi8 4x6xi32
func.func @unsigned(%a: tensor<4x10xi8>, %b: tensor<10x6xi8>, %c: tensor<4x6xi32>) -> tensor<4x6xi32> {
  %r = linalg.matmul {cast = #linalg.type_fn<cast_unsigned>} ins(%a, %b : tensor<4x10xi8>, tensor<10x6xi8>) outs(%c : tensor<4x6xi32>) -> tensor<4x6xi32>
  return %r : tensor<4x6xi32>
}

// CALL: unsigned_left 5x9xi32 5x8xi8 9x8xi8 5x9xi32
func.func @unsigned_left(%a: tensor<5x8xi8>, %b: tensor<9x8xi8>, %c: tensor<5x9xi32>) -> tensor<5x9xi32> {
  %r = linalg.generic {indexing_maps = [#mk, #nk, #mn], iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%a, %b : tensor<5x8xi8>, tensor<9x8xi8>) outs(%c : tensor<5x9xi32>) {
  ^bb0(%x: i8, %y: i8, %sum: i32):
    %0 = arith.extui %x : i8 to i32
    %1 = arith.extsi %y : i8 to i32
    %2 = arith.muli %0, %1 : i32
    %3 = arith.addi %sum, %2 : i32
    linalg.yield %3 : i32
  } -> tensor<5x9xi32>
  return %r : tensor<5x9xi32>
}

// CALL: unsigned_right 5x9xi32 7x5xi8 7x9xi8 5x9xi32
func.func @unsigned_right(%a: tensor<7x5xi8>, %b: tensor<7x9xi8>, %c: tensor<5x9xi32>) -> tensor<5x9xi32> {
  %r = linalg.generic {indexing_maps = [#km, #kn, #mn], iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%a, %b : tensor<7x5xi8>, tensor<7x9xi8>) outs(%c : tensor<5x9xi32>) {
  ^bb0(%x: i8, %y: i8, %sum: i32):
    %0 = arith.extsi %x : i8 to i32
    %1 = arith.extui %y : i8 to i32
    %2 = arith.muli %0, %1 : i32
    %3 = arith.addi %sum, %2 : i32
    linalg.yield %3 : i32
  } -> tensor<5x9xi32>
  return %r : tensor<5x9xi32>
}

// These sums wrap around.
// CALL: shorts 5x16xi32 5x67xi16 67x16xi16 5x16xi32
func.func @shorts(%a: tensor<5x67xi16>, %b: tensor<67x16xi16>, %c: tensor<5x16xi32>) -> tensor<5x16xi32> {
  %r = linalg.matmul ins(%a, %b : tensor<5x67xi16>, tensor<67x16xi16>) outs(%c : tensor<5x16xi32>) -> tensor<5x16xi32>
  return %r : tensor<5x16xi32>
}

// CALL: unsigned_shorts 4x4xi32 4x5xi16 5x4xi16 4x4xi32
func.func @unsigned_shorts(%a: tensor<4x5xi16>, %b: tensor<5x4xi16>, %c: tensor<4x4xi32>) -> tensor<4x4xi32> {
  %r = linalg.matmul {cast = #linalg.type_fn<cast_unsigned>} ins(%a, %b : tensor<4x5xi16>, tensor<5x4xi16>) outs(%c : tensor<4x4xi32>) -> tensor<4x4xi32>
  return %r : tensor<4x4xi32>
}

// CALL: dynamic 13x70xi32 13x139xi8 139x70xi8 13x70xi32
// CALL: dynamic 6x64xi32 6x8xi8 8x64xi8 6x64xi32
// CALL: dynamic 1x1xi32 1x1xi8 1x1xi8 1x1xi32
// CALL: dynamic 2x3xi32 2x0xi8 0x3xi8 2x3xi32
// CALL: dynamic 0x3xi32 0x2xi8 2x3xi8 0x3xi32
func.func @dynamic(%a: tensor<?x?xi8>, %b: tensor<?x?xi8>, %c: tensor<?x?xi32>) -> tensor<?x?xi32> {
  %r = linalg.matmul ins(%a, %b : tensor<?x?xi8>, tensor<?x?xi8>) outs(%c : tensor<?x?xi32>) -> tensor<?x?xi32>
  return %r : tensor<?x?xi32>
}

// CALL: batched 2x5x9xi32 2x5x6xi8 2x6x9xi8 2x5x9xi32
func.func @batched(%a: tensor<2x5x6xi8>, %b: tensor<2x6x9xi8>, %c: tensor<2x5x9xi32>) -> tensor<2x5x9xi32> {
  %r = linalg.batch_matmul ins(%a, %b : tensor<2x5x6xi8>, tensor<2x6x9xi8>) outs(%c : tensor<2x5x9xi32>) -> tensor<2x5x9xi32>
  return %r : tensor<2x5x9xi32>
}

// CALL: convolution 1x6x9xi32 1x8x6xi8 3x6x9xi8 1x6x9xi32
func.func @convolution(%a: tensor<1x8x6xi8>, %b: tensor<3x6x9xi8>, %c: tensor<1x6x9xi32>) -> tensor<1x6x9xi32> {
  %r = linalg.conv_1d_nwc_wcf ins(%a, %b : tensor<1x8x6xi8>, tensor<3x6x9xi8>) outs(%c : tensor<1x6x9xi32>) -> tensor<1x6x9xi32>
  return %r : tensor<1x6x9xi32>
}

// CALL: zero_points 5x9xi32 5x11xi8 11x9xi8 i32 i32 5x9xi32
func.func @zero_points(%a: tensor<5x11xi8>, %b: tensor<11x9xi8>, %za: tensor<i32>, %zb: tensor<i32>, %c: tensor<5x9xi32>) -> tensor<5x9xi32> {
  %0 = tensor.extract %za[] : tensor<i32>
  %1 = tensor.extract %zb[] : tensor<i32>
  %r = linalg.quantized_matmul ins(%a, %b, %0, %1 : tensor<5x11xi8>, tensor<11x9xi8>, i32, i32) outs(%c : tensor<5x9xi32>) -> tensor<5x9xi32>
  return %r : tensor<5x9xi32>
}

// Neither padding nor a subnormal may turn an infinity into NaN.
// CALL: bfloats 7x20xf32 7x67xbf16 67x20xbf16
// CALL: bfloats 7x20xf32 7x1xbf16! 1x20xbf16!
// CALL: bfloats 7x20xf32 7x2xbf16! 2x20xbf16!
// CALL: bfloats 7x20xf32 7x3xbf16! 3x20xbf16!
func.func @bfloats(%a: tensor<7x?xbf16>, %b: tensor<?x20xbf16>) -> tensor<7x20xf32> {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<7x20xf32>
  %c = linalg.fill ins(%zero : f32) outs(%empty : tensor<7x20xf32>) -> tensor<7x20xf32>
  %r = linalg.matmul ins(%a, %b : tensor<7x?xbf16>, tensor<?x20xbf16>) outs(%c : tensor<7x20xf32>) -> tensor<7x20xf32>
  return %r : tensor<7x20xf32>
}
