// The payloads of scenes.py that examples/ lacks.
#all = affine_map<(i, j) -> (i, j)>
#row = affine_map<(i, j) -> (i)>
!matrix = tensor<8x64xf32>
!column = tensor<8xf32>

func.func @bytes(%a: tensor<64x64xi8>, %b: tensor<64x64xi8>, %c: tensor<64x64xi32>) -> tensor<64x64xi32> {
  %r = linalg.matmul ins(%a, %b : tensor<64x64xi8>, tensor<64x64xi8>) outs(%c : tensor<64x64xi32>) -> tensor<64x64xi32>
  return %r : tensor<64x64xi32>
}

func.func @quantized(%a: tensor<8x8xi8>, %zero: i32, %c: tensor<8x8xi32>) -> tensor<8x8xi32> {
  %r = linalg.quantized_matmul ins(%a, %a, %zero, %zero : tensor<8x8xi8>, tensor<8x8xi8>, i32, i32)
      outs(%c : tensor<8x8xi32>) -> tensor<8x8xi32>
  return %r : tensor<8x8xi32>
}

func.func @halves(%a: tensor<128x16xf16>, %b: tensor<16x128xf16>, %c: tensor<128x128xf32>) -> tensor<128x128xf32> {
  %r = linalg.matmul ins(%a, %b : tensor<128x16xf16>, tensor<16x128xf16>) outs(%c : tensor<128x128xf32>) -> tensor<128x128xf32>
  return %r : tensor<128x128xf32>
}

func.func @any_rows(%a: tensor<?x8xf32>, %b: !matrix, %c: tensor<?x64xf32>) -> tensor<?x64xf32> {
  %r = linalg.matmul ins(%a, %b : tensor<?x8xf32>, !matrix) outs(%c : tensor<?x64xf32>) -> tensor<?x64xf32>
  return %r : tensor<?x64xf32>
}

func.func @siblings(%x: !matrix, %a: !column, %b: !column) -> (!column, !column) {
  %sum = linalg.reduce { arith.addf } ins(%x : !matrix) outs(%a : !column) dimensions = [1]
  %max = linalg.reduce { arith.maximumf } ins(%x : !matrix) outs(%b : !column) dimensions = [1]
  return %sum, %max : !column, !column
}

func.func @add(%x: tensor<2x3x4x5xf32>) -> tensor<2x3x4x5xf32> {
  %r = linalg.add ins(%x, %x : tensor<2x3x4x5xf32>, tensor<2x3x4x5xf32>) outs(%x : tensor<2x3x4x5xf32>) -> tensor<2x3x4x5xf32>
  return %r : tensor<2x3x4x5xf32>
}

func.func @add_matrices(%x: !matrix, %y: !matrix) -> !matrix {
  %r = linalg.add ins(%x, %y : !matrix, !matrix) outs(%x : !matrix) -> !matrix
  return %r : !matrix
}

func.func @argmax(%x: tensor<8x4096xf32>) -> tensor<8xi64> {
  %lowest = arith.constant dense<0xFF800000> : !column
  %first = arith.constant dense<0> : tensor<8xi64>
  %r:2 = linalg.generic {indexing_maps = [#all, #row, #row], iterator_types = ["parallel", "reduction"]}
      ins(%x : tensor<8x4096xf32>) outs(%lowest, %first : !column, tensor<8xi64>) {
  ^bb0(%v: f32, %best: f32, %where: i64):
    %j = linalg.index 1 : index
    %here = arith.index_cast %j : index to i64
    %wins = arith.cmpf ogt, %v, %best : f32
    %value = arith.select %wins, %v, %best : f32
    %place = arith.select %wins, %here, %where : i64
    linalg.yield %value, %place : f32, i64
  } -> (!column, tensor<8xi64>)
  return %r#1 : tensor<8xi64>
}

func.func @either(%x: !matrix, %init: !column) -> !column {
  %one = arith.constant 1.0 : f32
  %r = linalg.reduce ins(%x : !matrix) outs(%init : !column) dimensions = [1] (%p: f32, %acc: f32) {
    %rest = arith.subf %one, %acc : f32
    %more = arith.mulf %p, %rest : f32
    %next = arith.addf %acc, %more : f32
    linalg.yield %next : f32
  }
  return %r : !column
}

func.func @layer_norm(%x: !matrix) -> !matrix {
  %zeros = arith.constant dense<0.0> : !column
  %count = arith.constant 64.0 : f32
  %tiny = arith.constant 1.0e-5 : f32
  %sums = linalg.generic {indexing_maps = [#all, #row], iterator_types = ["parallel", "reduction"]}
      ins(%x : !matrix) outs(%zeros : !column) {
  ^bb0(%v: f32, %acc: f32):
    %next = arith.addf %acc, %v : f32
    linalg.yield %next : f32
  } -> !column
  %squares = linalg.generic {indexing_maps = [#all, #row, #row], iterator_types = ["parallel", "reduction"]}
      ins(%x, %sums : !matrix, !column) outs(%zeros : !column) {
  ^bb0(%v: f32, %sum: f32, %acc: f32):
    %mean = arith.divf %sum, %count : f32
    %centred = arith.subf %v, %mean : f32
    %square = arith.mulf %centred, %centred : f32
    %next = arith.addf %acc, %square : f32
    linalg.yield %next : f32
  } -> !column
  %r = linalg.generic {indexing_maps = [#all, #row, #row, #all], iterator_types = ["parallel", "parallel"]}
      ins(%x, %sums, %squares : !matrix, !column, !column) outs(%x : !matrix) {
  ^bb0(%v: f32, %sum: f32, %total: f32, %unused: f32):
    %mean = arith.divf %sum, %count : f32
    %centred = arith.subf %v, %mean : f32
    %variance = arith.divf %total, %count : f32
    %safe = arith.addf %variance, %tiny : f32
    %scale = math.rsqrt %safe : f32
    %normal = arith.mulf %centred, %scale : f32
    linalg.yield %normal : f32
  } -> !matrix
  return %r : !matrix
}

func.func @lookup(%table: tensor<16x64xf32>, %ids: tensor<8xindex>, %w: tensor<64x64xf32>, %bias: !matrix) -> !matrix {
  %empty = tensor.empty() : !matrix
  %rows = linalg.generic {indexing_maps = [#row, #all], iterator_types = ["parallel", "parallel"]}
      ins(%ids : tensor<8xindex>) outs(%empty : !matrix) {
  ^bb0(%id: index, %unused: f32):
    %j = linalg.index 1 : index
    %v = tensor.extract %table[%id, %j] : tensor<16x64xf32>
    linalg.yield %v : f32
  } -> !matrix
  %logits = linalg.matmul ins(%rows, %w : !matrix, tensor<64x64xf32>) outs(%bias : !matrix) -> !matrix
  %r = linalg.softmax dimension(1) ins(%logits : !matrix) outs(%empty : !matrix) -> !matrix
  return %r : !matrix
}
