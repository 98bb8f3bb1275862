// DEFINE: %{linear} = %S/Inputs/linear.mlir
// DEFINE: %{ops} = local fill, matmul, relu = func:find("linalg.fill"), func:find("linalg.matmul"), func:find("linalg.generic")

// The init counts once, and the last chunk may be short or the only one.
// RUN: %same %S/Inputs/combiners.mlir -e 'func:find("linalg.generic"):split_reduction("d1", 8)'
// RUN: %same %S/Inputs/combiners.mlir -e 'func:find("linalg.generic"):split_reduction("d1", 64)'
// RUN: %same %S/Inputs/combiners.mlir -e 'local partial, merge, _, init = func:find("linalg.generic"):split_reduction("d1", 8); (partial + merge + init):vectorize()'
// RUN: %same %{linear} --function=dynamic --input=0x3xf32=2 --input=3x5xf32=3 --input=5xf32=1 -e '%{ops} matmul:split_reduction("k", 3)'
// RUN: %same %{linear} --function=dynamic --input=2x0xf32=2 --input=0x3xf32=3 --input=3xf32=1 -e '%{ops} matmul:split_reduction("k", 3)'
// RUN: %same %{linear} --function=dynamic --input=1x1xf32=2 --input=1x1xf32=3 --input=1xf32=1 -e '%{ops} matmul:split_reduction("k", 3)'
// RUN: %same %{linear} --function=dynamic --input=9x4xf32=2 --input=4x17xf32=3 --input=17xf32=1 -e '%{ops} matmul:split_reduction("k", 3)'

// In parallel each partial result takes a block.
// RUN: %same %S/Inputs/combiners.mlir -e 'func:find("linalg.generic"):split_reduction("d1", 3, { parallel = true })'
// RUN: %same %s -e 'func:find("linalg.generic"):split_reduction("d2", 2, { parallel = true })'
// RUN: %same %{linear} --function=dynamic --input=2x200xf32=2 --input=200x3xf32=3 --input=3xf32=1 \
// RUN:   -e '%{ops} local _, _, blocks = matmul:split_reduction("k", 3, { parallel = true }) assert(blocks:name() == "scf.forall")'

// With `multiple`, every lane has a trip, into which its fill can go, and then tiles of its results.
// DEFINE: %{lanes} = -e '%{ops} local _, _, blocks, init = matmul:split_reduction("k", 3, { parallel = true, multiple = 2 })' \
// DEFINE:   -e 'init:fuse_into(matmul:tile({ n = 2 }, { parallel = true })) blocks:coalesce()' \
// DEFINE:   -e 'assert(init:parent() == blocks and #func:find("scf.forall") == 1)'
// RUN: %same %{linear} --function=dynamic --input=2x3xf32=2 --input=3x5xf32=3 --input=5xf32=1 %{lanes}
// RUN: %same %{linear} %{lanes}
// RUN: exits 2 kiln opt %{linear} -e '%{ops} matmul:split_reduction("k", 3, { multiple = 2 })' | FileCheck %s --check-prefix=MULTIPLE
// MULTIPLE: error: {{.*}}`multiple` is for a blocked or parallel split

// The handle follows the partial, which keeps its loop names.
// RUN: %same %{linear} -e '%{ops} local partial, merge, chunks, init = matmul:split_reduction("k", 4) assert(partial == matmul and partial:loops().k.kind == "parallel" and merge:loops().d2.size == 4 and partial:parent() == chunks and init:name() == "linalg.fill")'

// A result's own map counts, and one that is not reduced is just tiled.
// RUN: %same %s -e 'func:find("linalg.generic"):split_reduction("d2", 4)'

// The lanes stay in registers although the chunks are uneven.
// RUN: kiln opt %S/Inputs/combiners.mlir --function=add --emit=buffers -e 'func:find("linalg.generic"):split_reduction("d1", 8):vectorize()' | FileCheck %s --check-prefix=REGISTERS
// REGISTERS: scf.for {{.*}} -> (vector<5x8xf32>)

// Integer sums and maxima are exact; a floating-point sum is not.
// RUN: %same %S/Inputs/combiners.mlir --function=multiply --exact -e 'func:find("linalg.generic"):split_reduction("d1", 8)'
// RUN: %same %S/Inputs/combiners.mlir --function=max_of_negatives --exact -e 'func:find("linalg.generic"):split_reduction("d1", 8)'
// RUN: exits 2 kiln opt %S/Inputs/combiners.mlir --function=add --exact -e 'func:find("linalg.generic"):split_reduction("d1", 8)' | FileCheck %s --check-prefix=EXACT
// EXACT: error: {{.*}}--exact

// RUN: exits 2 kiln opt %S/Inputs/ordered.mlir --function=horner -e 'func:find("linalg.generic"):split_reduction("d1", 8)' | FileCheck %s --check-prefix=HORNER
// HORNER: error: {{.*}}arith.muli: the partial result goes through two different operators
// RUN: exits 2 kiln opt %S/Inputs/ordered.mlir --function=reversed_subtract -e 'func:find("linalg.generic"):split_reduction("d1", 8)' | FileCheck %s --check-prefix=SIDE
// SIDE: error: {{.*}}arith.subf: with the partial result on this side
// RUN: exits 2 kiln opt %S/Inputs/ordered.mlir --function=last_nan_resets -e 'func:find("linalg.generic"):split_reduction("d1", 8)' | FileCheck %s --check-prefix=NAN
// NAN: error: {{.*}}what it makes of a NaN depends on the order
// RUN: exits 2 kiln opt %{linear} --function=static -e '%{ops} matmul:split_reduction("m", 4)' | FileCheck %s --check-prefix=PARALLEL
// PARALLEL: error: {{.*}}m is a parallel loop
// RUN: exits 2 kiln opt %{linear} --function=static -e '%{ops} matmul:split_reduction("k", 1 << 30)' | FileCheck %s --check-prefix=MANY
// MANY: error: {{.*}}lanes are too many

#all = affine_map<(i, j, k) -> (i, j, k)>
func.func @main(%x: tensor<2x3x11xf32>, %a: tensor<3x2xf32>, %b: tensor<2x3xf32>) -> (tensor<3x2xf32>, tensor<2x3xf32>, tensor<2x3x11xf32>) {
  %r:3 = linalg.generic {indexing_maps = [#all, affine_map<(i, j, k) -> (j, i)>, affine_map<(i, j, k) -> (i, j)>, #all],
                         iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%x : tensor<2x3x11xf32>) outs(%a, %b, %x : tensor<3x2xf32>, tensor<2x3xf32>, tensor<2x3x11xf32>) {
  ^bb0(%e: f32, %sum: f32, %least: f32, %unused: f32):
    %0 = arith.addf %sum, %e : f32
    %1 = arith.minimumf %least, %e : f32
    %2 = arith.mulf %e, %e : f32
    linalg.yield %0, %1, %2 : f32, f32, f32
  } -> (tensor<3x2xf32>, tensor<2x3xf32>, tensor<2x3x11xf32>)
  return %r#0, %r#1, %r#2 : tensor<3x2xf32>, tensor<2x3xf32>, tensor<2x3x11xf32>
}
