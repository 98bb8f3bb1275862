// DEFINE: %{share} = -e 'local op = func:find("linalg.generic") op:share_reciprocal("d1") op:tile({ 1, 4 }) op:vectorize()'

// Divisors whose reciprocals overflow or vanish, and the special values on both sides.
// RUN: kiln run %s --function=rows %{share} --check --atol=0 --rtol=3e-7 --input=8xf32=3,1e-44,-3e38,0,inf,nan,1e-20,2e19 \
// RUN:   --input=8x4xf32=1,-7,1e38,0,1e-44,3e-40,1,0,3e38,1e30,inf,0,1,-1,0,inf,1,3e38,inf,0,1,0,inf,nan,1,1e18,1e19,1e-40,1,3e38,1e-10,inf
// RUN: kiln opt %s --function=rows %{share} | mlir-opt -o /dev/null

// One division is left for each row.
// RUN: kiln opt %s --function=rows --emit=buffers %{share} | FileCheck %s --implicit-check-not=arith.divf
// CHECK: arith.divf {{.*}} : f32

// Refusals.
// RUN: exits 2 kiln opt %s --function=rows --exact %{share} | grep 'multiplying by a reciprocal'
// RUN: exits 2 kiln opt %s --function=rows -e 'func:find("linalg.generic"):share_reciprocal("d0")' | grep 'no division of f32 or f64 by a number that stays the same along d0'
// RUN: exits 2 kiln opt %s --function=halves %{share} | grep 'no division of f32 or f64'

#row = affine_map<(i, j) -> (i)>
#all = affine_map<(i, j) -> (i, j)>

func.func @rows(%d: tensor<8xf32>, %x: tensor<8x4xf32>) -> tensor<8x4xf32> {
  %r = linalg.generic {indexing_maps = [#row, #all], iterator_types = ["parallel", "parallel"]}
      ins(%d : tensor<8xf32>) outs(%x : tensor<8x4xf32>) {
  ^bb0(%divisor: f32, %dividend: f32):
    %q = arith.divf %dividend, %divisor : f32
    linalg.yield %q : f32
  } -> tensor<8x4xf32>
  return %r : tensor<8x4xf32>
}

func.func @halves(%d: tensor<8xf16>, %x: tensor<8x4xf16>) -> tensor<8x4xf16> {
  %r = linalg.generic {indexing_maps = [#row, #all], iterator_types = ["parallel", "parallel"]}
      ins(%d : tensor<8xf16>) outs(%x : tensor<8x4xf16>) {
  ^bb0(%divisor: f16, %dividend: f16):
    %q = arith.divf %dividend, %divisor : f16
    linalg.yield %q : f16
  } -> tensor<8x4xf16>
  return %r : tensor<8x4xf16>
}
