// DEFINE: %{blocks} = -e 'local ops = func:find("linalg.generic")' \
// DEFINE:   -e 'local blocks = ops[2]:tile_and_fuse({ 64 }, { parallel = true })' -e 'blocks:map("blocks")'

// Threads that read what others wrote wait for them.
// RUN: kiln opt %s --emit=ptx --arch=sm_90 %{blocks} \
// RUN:   -e 'ops[1]:tile({ 1 }, { parallel = true }):map("threads")' \
// RUN:   -e 'ops[2]:tile({ 2 }, { parallel = true }):map("threads")' | FileCheck %s
// CHECK: .target sm_90
// CHECK: .entry
// CHECK: st.shared
// CHECK: barrier.sync
// CHECK: ld.shared

// What no loop is mapped for runs on one thread.
// RUN: kiln opt %s --emit=ptx -s none | FileCheck %s --check-prefix=ALONE
// ALONE: .target sm_80
// ALONE: .entry

// RUN: exits 2 kiln opt %s %{blocks} | FileCheck %s --check-prefix=CPU
// CPU: error: map: {{.*}}--target=cuda
// RUN: exits 2 kiln opt %s --target=cuda %{blocks} \
// RUN:   -e 'ops[1]:tile({ 1 }, { parallel = true }):map("warps")' | FileCheck %s --check-prefix=MANY
// MANY: error: map: its trips need 2048 threads, but a block has at most 1024
// RUN: exits 2 kiln opt %s --target=cuda %{blocks} \
// RUN:   -e 'ops[1]:tile({ 1 }):map("threads")' | FileCheck %s --check-prefix=SERIAL
// SERIAL: error: map: scf.for is no parallel loop
// DEFINE: %{refuses} = exits 2 kiln opt %s --target=cuda -e 'local op = func:find("linalg.generic")[1]' -e 'local loop = op:tile({ 2 }, { parallel = true })'
// RUN: %{refuses} -e 'loop:map("blocks", { threads = 2048 })' | FileCheck %s --check-prefix=LARGE
// LARGE: error: map: a block cannot have 2048 threads; sm_80 allows 1024
// RUN: %{refuses} -e 'loop:map("blocks", { threads = 48 })' | FileCheck %s --check-prefix=PARTIAL
// PARTIAL: error: map: a block cannot have 48 threads; it takes whole warps of 32
// RUN: %{refuses} -e 'loop:map("blocks") op:tile({ 1 }, { parallel = true }):map("threads", { threads = 32 })' \
// RUN:   | FileCheck %s --check-prefix=INNER
// INNER: error: map: only the outermost mapped loop says how many threads a block has
// RUN: %{refuses} -e 'loop:map("cores")' | FileCheck %s --check-prefix=NAME
// NAME: error: map: a loop is mapped to "blocks", "warps" or "threads", not "cores"
// RUN: exits 2 kiln opt %s --target=cuda --arch=sm_70 | FileCheck %s --check-prefix=OLD
// OLD: error: unknown GPU architecture 'sm_70'

#same = affine_map<(i) -> (i)>
func.func @main(%x: tensor<256xf32>) -> tensor<256xf32> {
  %empty = tensor.empty() : tensor<256xf32>
  %squares = linalg.generic {indexing_maps = [#same, #same], iterator_types = ["parallel"]}
      ins(%x : tensor<256xf32>) outs(%empty : tensor<256xf32>) {
  ^bb0(%e: f32, %old: f32):
    %square = arith.mulf %e, %e : f32
    linalg.yield %square : f32
  } -> tensor<256xf32>
  %sums = linalg.generic {indexing_maps = [#same, #same, #same], iterator_types = ["parallel"]}
      ins(%x, %squares : tensor<256xf32>, tensor<256xf32>) outs(%empty : tensor<256xf32>) {
  ^bb0(%e: f32, %square: f32, %old: f32):
    %sum = arith.addf %e, %square : f32
    linalg.yield %sum : f32
  } -> tensor<256xf32>
  return %sums : tensor<256xf32>
}
