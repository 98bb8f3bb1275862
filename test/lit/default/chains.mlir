// A softmax or a layer norm is one parallel loop, with no temporary as large as its rows.
// DEFINE: %{one_pass} = FileCheck %s --implicit-check-not=scf.forall --implicit-check-not='memref.alloc('
// CHECK: memref.alloc(
// CHECK: scf.forall
// RUN: %same %s
// RUN: kiln opt %s --function=softmax --emit=buffers | %{one_pass}
// RUN: kiln opt %s --function=norm --emit=buffers | %{one_pass}

// The softmax shares one reciprocal, unless it must be exact, and fetches the next rows.
// RUN: kiln opt %s --function=softmax --print-steps -o /dev/null 2>&1 | FileCheck %s --check-prefix=STEPS
// STEPS: share_reciprocal
// STEPS: prefetch
// RUN: kiln run %s --function=softmax --exact --check --atol=0 --rtol=0 -q

!rows = tensor<101x301xf32>
#all = affine_map<(i, j) -> (i, j)>
#row = affine_map<(i, j) -> (i)>

func.func @softmax(%x: !rows) -> !rows {
  %empty = tensor.empty() : !rows
  %r = linalg.softmax dimension(1) ins(%x : !rows) outs(%empty : !rows) -> !rows
  return %r : !rows
}

// The sum of squares is written as a product of two inputs.
func.func @norm(%x: !rows) -> !rows {
  %zero = arith.constant 0.0 : f32
  %count = arith.constant 301.0 : f32
  %empty = tensor.empty() : !rows
  %column = tensor.empty() : tensor<101xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%column : tensor<101xf32>) -> tensor<101xf32>
  %sum = linalg.reduce { arith.addf } ins(%x : !rows) outs(%zeros : tensor<101xf32>) dimensions = [1]
  %centred = linalg.generic {indexing_maps = [#all, #row, #all], iterator_types = ["parallel", "parallel"]}
      ins(%x, %sum : !rows, tensor<101xf32>) outs(%empty : !rows) {
  ^bb0(%a: f32, %total: f32, %unused: f32):
    %mean = arith.divf %total, %count : f32
    %d = arith.subf %a, %mean : f32
    linalg.yield %d : f32
  } -> !rows
  %squares = linalg.contract indexing_maps = [#all, #all, #row]
      ins(%centred, %centred : !rows, !rows) outs(%zeros : tensor<101xf32>) -> tensor<101xf32>
  %r = linalg.generic {indexing_maps = [#all, #row, #all], iterator_types = ["parallel", "parallel"]}
      ins(%centred, %squares : !rows, tensor<101xf32>) outs(%empty : !rows) {
  ^bb0(%d: f32, %total: f32, %unused: f32):
    %scale = math.rsqrt %total : f32
    %y = arith.mulf %d, %scale : f32
    linalg.yield %y : f32
  } -> !rows
  return %r : !rows
}
