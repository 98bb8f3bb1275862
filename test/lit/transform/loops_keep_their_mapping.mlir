// A step that rebuilds a loop mapped to a GPU keeps the mapping, or is refused.
// DEFINE: %{ops} = local parallel, exp, abs = { parallel = true }, func:find("linalg.exp"), func:find("linalg.abs")
// DEFINE: %{both} = %{ops} local a, b = exp:tile({ 4, 4 }, parallel), abs:tile({ 4, 4 }, parallel) a:map("blocks", { threads = 32 })
// DEFINE: %{fused} = %{both} b:map("blocks", { threads = 32 }) a:fuse_with(b) a:coalesce()
// RUN: kiln opt %s --target=cuda -e '%{fused}' | FileCheck %s
// RUN: %same %s --target=cuda-sim -e '%{fused}'
// CHECK: scf.forall (%{{[^,]+}}) in (4)
// CHECK-NOT: scf.forall (
// CHECK: kiln.map = "blocks", kiln.threads = 32

// RUN: exits 2 kiln opt %s --target=cuda -e '%{both} a:fuse_with(b)' | FileCheck %s --check-prefix=UNLIKE
// UNLIKE: error: {{.*}}the loops are not mapped alike
// RUN: exits 2 kiln opt %s --target=cuda -e '%{both} exp:tile({ 1, 1 }, parallel):map("threads") a:coalesce({ depth = 2 })' | FileCheck %s --check-prefix=LEVELS
// LEVELS: error: {{.*}}different groups run the two loops
func.func @main(%x: tensor<8x8xf32>) -> tensor<8x8xf32> {
  %empty = tensor.empty() : tensor<8x8xf32>
  %exp = linalg.exp ins(%x : tensor<8x8xf32>) outs(%empty : tensor<8x8xf32>) -> tensor<8x8xf32>
  %abs = linalg.abs ins(%exp : tensor<8x8xf32>) outs(%empty : tensor<8x8xf32>) -> tensor<8x8xf32>
  return %abs : tensor<8x8xf32>
}
