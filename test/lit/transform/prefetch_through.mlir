// DEFINE: %{tile} = local op, maker = func:find("linalg.matmul"), func:find("linalg.generic") local k = op:tile({ k = 4 })

// The requests go to the maker's input, so fusing it leaves no whole result behind.
// RUN: kiln opt %s --function=doubles -e '%{tile} op:prefetch(2, { through = maker }) maker:fuse_into(k)' \
// RUN:   --emit=buffers | FileCheck %s --implicit-check-not='alloc{{.*}}16x16xf32'
// RUN: %same %s --function=doubles -e '%{tile} op:prefetch(2, { through = maker }) maker:fuse_into(k)'
// CHECK: memref.prefetch %arg1{{.+}} : memref<32x16xf32>

// RUN: exits 2 kiln opt %s --function=doubles -e '%{tile} op:prefetch(1, { through = maker })' | FileCheck %s --check-prefix=OTHER
// OTHER: error: {{.*}}`through` does not make the operand
// RUN: exits 2 kiln opt %s --function=reverses -e '%{tile} op:prefetch(2, { through = maker })' | FileCheck %s --check-prefix=BACKWARDS
// BACKWARDS: error: {{.*}}no tensor that it reads forwards

// A producer that is fused into a packing loop computes one tile, not the slice that it is cut from.
// RUN: kiln opt %s --function=doubles -e '%{tile} local n = op:tile({ n = 8 }) maker:fuse_into(op:pack_operand(2, { at = func }):parent())' 2>&1 \
// RUN:   | FileCheck %s --check-prefix=NARROW
// NARROW: linalg.generic {{.+}} outs(%{{[^ ]+}} : tensor<4x8xf32>)

#id = affine_map<(i, j) -> (i, j)>
func.func @doubles(%a: tensor<2x16xf32>, %b: tensor<32x16xf32>, %c: tensor<2x16xf32>) -> tensor<2x16xf32> {
  %empty = tensor.empty() : tensor<16x16xf32>
  %even = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i * 2, j)>, #id], iterator_types = ["parallel", "parallel"]}
      ins(%b : tensor<32x16xf32>) outs(%empty : tensor<16x16xf32>) {
  ^bb0(%x: f32, %out: f32):
    linalg.yield %x : f32
  } -> tensor<16x16xf32>
  %r = linalg.matmul ins(%a, %even : tensor<2x16xf32>, tensor<16x16xf32>) outs(%c : tensor<2x16xf32>) -> tensor<2x16xf32>
  return %r : tensor<2x16xf32>
}

func.func @reverses(%a: tensor<2x16xf32>, %b: tensor<16x16xf32>, %c: tensor<2x16xf32>) -> tensor<2x16xf32> {
  %empty = tensor.empty() : tensor<16x16xf32>
  %reversed = linalg.generic {indexing_maps = [affine_map<(i, j) -> (15 - i, j)>, #id], iterator_types = ["parallel", "parallel"]}
      ins(%b : tensor<16x16xf32>) outs(%empty : tensor<16x16xf32>) {
  ^bb0(%x: f32, %out: f32):
    linalg.yield %x : f32
  } -> tensor<16x16xf32>
  %r = linalg.matmul ins(%a, %reversed : tensor<2x16xf32>, tensor<16x16xf32>) outs(%c : tensor<2x16xf32>) -> tensor<2x16xf32>
  return %r : tensor<2x16xf32>
}
