// Small kernels on a matrix. Tests replace ROWS and COLUMNS by sizes, or by `?`.
#matrix = affine_map<(i, j) -> (i, j)>
#row = affine_map<(i, j) -> (i)>
!matrix = tensor<ROWSxCOLUMNSxf32>
!turned = tensor<COLUMNSxROWSxf32>
!rows = tensor<ROWSxf32>
!columns = tensor<COLUMNSxf32>

func.func @row_sum(%x: !matrix, %like: !rows) -> !rows {
  %zero = arith.constant 0.0 : f32
  %zeros = linalg.fill ins(%zero : f32) outs(%like : !rows) -> !rows
  %r = linalg.reduce { arith.addf } ins(%x : !matrix) outs(%zeros : !rows) dimensions = [1]
  return %r : !rows
}

// With a leading and a trailing op.
func.func @column_norm(%x: !matrix, %like: !columns) -> !columns {
  %zero = arith.constant 0.0 : f32
  %zeros = linalg.fill ins(%zero : f32) outs(%like : !columns) -> !columns
  %squares = linalg.mul ins(%x, %x : !matrix, !matrix) outs(%x : !matrix) -> !matrix
  %sums = linalg.reduce { arith.addf } ins(%squares : !matrix) outs(%zeros : !columns) dimensions = [0]
  %r = linalg.sqrt ins(%sums : !columns) outs(%like : !columns) -> !columns
  return %r : !columns
}

func.func @full_max(%x: !matrix) -> tensor<f32> {
  %low = arith.constant dense<0xFF800000> : tensor<f32>
  %r = linalg.reduce { arith.maximumf } ins(%x : !matrix) outs(%low : tensor<f32>) dimensions = [0, 1]
  return %r : tensor<f32>
}

func.func @softmax(%x: !matrix) -> !matrix {
  %r = linalg.softmax dimension(1) ins(%x : !matrix) outs(%x : !matrix) -> !matrix
  return %r : !matrix
}

// The sum of a residual connection is a result too.
func.func @centre(%x: !matrix, %like: !rows) -> (!matrix, !matrix) {
  %zero = arith.constant 0.0 : f32
  %zeros = linalg.fill ins(%zero : f32) outs(%like : !rows) -> !rows
  %twice = linalg.add ins(%x, %x : !matrix, !matrix) outs(%x : !matrix) -> !matrix
  %sums = linalg.reduce { arith.addf } ins(%twice : !matrix) outs(%zeros : !rows) dimensions = [1]
  %r = linalg.generic {indexing_maps = [#matrix, #row, #matrix], iterator_types = ["parallel", "parallel"]}
      ins(%twice, %sums : !matrix, !rows) outs(%x : !matrix) {
  ^bb0(%e: f32, %sum: f32, %old: f32):
    %share = arith.constant 0.001 : f32
    %mean = arith.mulf %sum, %share : f32
    %difference = arith.subf %e, %mean : f32
    linalg.yield %difference : f32
  } -> !matrix
  return %twice, %r : !matrix, !matrix
}

func.func @negate(%x: !matrix) -> !matrix {
  %r = linalg.negf ins(%x : !matrix) outs(%x : !matrix) -> !matrix
  return %r : !matrix
}

func.func @transpose(%x: !matrix, %like: !turned) -> !turned {
  %r = linalg.transpose ins(%x : !matrix) outs(%like : !turned) permutation = [1, 0]
  return %r : !turned
}
