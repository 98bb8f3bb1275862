!a = tensor<64x128xf16>
!b = tensor<128x64xf16>
!c = tensor<64x64xf32>

func.func @f16(%a: !a, %b: !b, %c: !c) -> !c {
  %product = linalg.matmul ins(%a, %b : !a, !b) outs(%c : !c) -> !c
  return %product : !c
}

func.func @bf16_transposed(%a: tensor<128x64xbf16>, %b: tensor<64x128xbf16>, %c: !c) -> !c {
  %product = linalg.matmul
      indexing_maps = [affine_map<(m, n, k) -> (k, m)>, affine_map<(m, n, k) -> (n, k)>, affine_map<(m, n, k) -> (m, n)>]
      ins(%a, %b : tensor<128x64xbf16>, tensor<64x128xbf16>) outs(%c : !c) -> !c
  return %product : !c
}

func.func @f32(%a: tensor<64x128xf32>, %b: tensor<128x64xf32>, %c: !c) -> !c {
  %product = linalg.matmul ins(%a, %b : tensor<64x128xf32>, tensor<128x64xf32>) outs(%c : !c) -> !c
  return %product : !c
}

func.func @rounded(%a: !a, %b: !b, %c: tensor<64x64xf16>) -> tensor<64x64xf16> {
  %product = linalg.matmul ins(%a, %b : !a, !b) outs(%c : tensor<64x64xf16>) -> tensor<64x64xf16>
  return %product : tensor<64x64xf16>
}

func.func @bytes(%a: tensor<33x36xi8>, %b: tensor<36x18xi8>, %c: tensor<33x18xi32>) -> tensor<33x18xi32> {
  %product = linalg.matmul ins(%a, %b : tensor<33x36xi8>, tensor<36x18xi8>) outs(%c : tensor<33x18xi32>) -> tensor<33x18xi32>
  return %product : tensor<33x18xi32>
}

func.func @odd(%a: tensor<65x65xf16>, %b: tensor<65x65xf16>, %c: tensor<65x65xf32>) -> tensor<65x65xf32> {
  %product = linalg.matmul ins(%a, %b : tensor<65x65xf16>, tensor<65x65xf16>) outs(%c : tensor<65x65xf32>) -> tensor<65x65xf32>
  return %product : tensor<65x65xf32>
}

func.func @odd_f32(%a: tensor<65x65xf32>, %b: tensor<65x65xf32>, %c: tensor<65x65xf32>) -> tensor<65x65xf32> {
  %product = linalg.matmul ins(%a, %b : tensor<65x65xf32>, tensor<65x65xf32>) outs(%c : tensor<65x65xf32>) -> tensor<65x65xf32>
  return %product : tensor<65x65xf32>
}

func.func @cast(%wide: tensor<40x72xf32>, %b: tensor<72x24xf16>, %c: tensor<40x24xf32>) -> tensor<40x24xf32> {
  %empty = tensor.empty() : tensor<40x72xf16>
  %a = linalg.map { arith.truncf } ins(%wide : tensor<40x72xf32>) outs(%empty : tensor<40x72xf16>)
  %product = linalg.matmul ins(%a, %b : tensor<40x72xf16>, tensor<72x24xf16>) outs(%c : tensor<40x24xf32>) -> tensor<40x24xf32>
  return %product : tensor<40x24xf32>
}

func.func @long(%a: tensor<40x2100xf16>, %b: tensor<2100x24xf16>, %c: tensor<40x24xf32>) -> tensor<40x24xf32> {
  %product = linalg.matmul ins(%a, %b : tensor<40x2100xf16>, tensor<2100x24xf16>) outs(%c : tensor<40x24xf32>) -> tensor<40x24xf32>
  return %product : tensor<40x24xf32>
}

// Two ops read each of two wide temporaries.
!square = tensor<2048x2048xf32>
!wide = tensor<2048x2048xf64>
func.func @fan(%a: tensor<2048x16xf16>, %b: tensor<16x2048xf16>, %c: !square) -> (!wide, !wide) {
  %product = linalg.matmul ins(%a, %b : tensor<2048x16xf16>, tensor<16x2048xf16>) outs(%c : !square) -> !square
  %empty = tensor.empty() : !wide
  %x = linalg.map { arith.extf } ins(%product : !square) outs(%empty : !wide)
  %square = linalg.mul ins(%x, %x : !wide, !wide) outs(%empty : !wide) -> !wide
  %sum = linalg.add ins(%x, %square : !wide, !wide) outs(%empty : !wide) -> !wide
  %difference = linalg.sub ins(%x, %square : !wide, !wide) outs(%empty : !wide) -> !wide
  return %sum, %difference : !wide, !wide
}

func.func @dead_read(%a: !a, %b: !b, %c: !c) -> !c {
  %zero = arith.constant 0 : index
  %half = arith.constant 0.0 : f16
  %single = arith.constant 0.0 : f32
  %dead = vector.transfer_read %a[%zero, %zero], %half : !a, vector<16x16xf16>
  %product = linalg.matmul ins(%a, %b : !a, !b) outs(%c : !c) -> !c
  %also_dead = vector.transfer_read %c[%zero, %zero], %single : !c, vector<16x8xf32>
  return %product : !c
}

// Small integers, whose sums are the same in any order.
func.func private @numbers(%rows: index, %columns: index) -> tensor<?x?xf16> {
  %numbers = tensor.generate %rows, %columns {
  ^bb0(%i: index, %j: index):
    %n = affine.apply affine_map<(i, j) -> ((i * 5 + j * 3) mod 11 - 4)>(%i, %j)
    %integer = arith.index_cast %n : index to i32
    %number = arith.sitofp %integer : i32 to f16
    tensor.yield %number : f16
  } : tensor<?x?xf16>
  return %numbers : tensor<?x?xf16>
}

func.func @dynamic(%m: index, %n: index, %k: index) -> tensor<?x?xf32> {
  %a = call @numbers(%m, %k) : (index, index) -> tensor<?x?xf16>
  %b = call @numbers(%k, %n) : (index, index) -> tensor<?x?xf16>
  %seven = arith.constant 7.0 : f32
  %empty = tensor.empty(%m, %n) : tensor<?x?xf32>
  %c = linalg.fill ins(%seven : f32) outs(%empty : tensor<?x?xf32>) -> tensor<?x?xf32>
  %product = linalg.matmul ins(%a, %b : tensor<?x?xf16>, tensor<?x?xf16>) outs(%c : tensor<?x?xf32>) -> tensor<?x?xf32>
  return %product : tensor<?x?xf32>
}
