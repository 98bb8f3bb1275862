// A block squares 64 elements into shared memory, and then its threads add them in pairs.
// DEFINE: %{script} = --target=cuda-sim -e 'local ops = func:find("linalg.generic")' \
// DEFINE:   -e 'ops[2]:tile_and_fuse({ 32 }, { parallel = true }):map("blocks")' \
// DEFINE:   -e 'ops[1]:tile({ 1, 1 }, { parallel = true }):map("threads")' \
// DEFINE:   -e 'ops[2]:tile({ 1 }, { parallel = true }):map("threads")'
// DEFINE: %{finished} = --target=cuda-sim -s none --quiet --input=128x2xf32=3 \
// DEFINE:   --expected_output=128xf32=18
// RUN: rm -rf %t && mkdir %t && cd %t

// The compiler's output runs. Without its barrier it does not.
// RUN: kiln opt %s %{script} --emit=loops -o whole.mlir
// RUN: kiln run whole.mlir %{finished}
// RUN: grep -v gpu.barrier whole.mlir > cut.mlir
// RUN: exits 2 kiln run cut.mlir %{finished} --replay-dir=bundles | FileCheck %s --check-prefix=CUT
// CUT: cut.mlir:[[#]]:5: error: cannot run this loop on the device: race: write of 4 bytes at offset 4 of the 256 bytes of shared memory, with no barrier since the read by thread 0 (kernel kiln_launch_0, block 0, thread 1)
// CUT: note: the thread is here
// CUT-NEXT: memref.store
// CUT: note: the other is here
// CUT-NEXT: memref.load

// RUN: exits 2 kiln opt whole.mlir --target=cuda -e 'func:canonicalize()' | FileCheck %s --check-prefix=DONE
// DONE: error: this function has its launches and barriers already; use --script=none

// The finding repeats in its bundle.
// RUN: exits 2 kiln replay bundles/* | FileCheck %s --check-prefix=AGAIN
// AGAIN: error: cannot run this loop on the device:

// What tells the simulator of the ops changes nothing in the code.
// RUN: kiln opt whole.mlir -s none --target=cuda --emit=ptx | grep -P '^\t[a-z@]' > real.ptx
// RUN: kiln opt whole.mlir -s none --target=cuda-sim --emit=ptx | grep -P '^\t[a-z@]' | diff real.ptx -

// The sums are filled first. Each then reads its two words in one access.
// RUN: kiln run %s %{script} --counters --check --quiet | FileCheck %s --check-prefix=TABLE
// TABLE:      kernel, access              line loops global sectors least ratio shared conflicts
// TABLE-NEXT: main kiln_launch_0 (4 x 64) [[#SUM:]] - 20 80 64 1.25 12 0
// TABLE-NEXT:   read  [[#SUM-6]] 0  8 32 - - - -
// TABLE-NEXT:   write [[#SUM-6]] 0  -  - - - 8 0
// TABLE-NEXT:   write [[#SUM-7]] 0  4 16 - - - -
// TABLE-NEXT:   read  [[#SUM]]   0  4 16 - - 4 0
// TABLE-NEXT:   write [[#SUM]]   0  4 16 - - - -

// RUN: kiln run %s %{script} --counters --json --quiet > counters.json
// RUN: python3 -m json.tool --compact counters.json | FileCheck %s --check-prefix=JSON
// JSON: {"kernels":[{"name":"kiln_launch_0",
// JSON-SAME: "dispatch":"main","launches":1,"blocks":4,"threads":64,"shared_bytes":256,"least_sectors":64,
// JSON-SAME: "accesses":[{"name":"read","line":{{[0-9]+}},"global_requests":8,"sectors":32,"shared_requests":0,"conflicts":0,"loops":0},

// Counting does not take the place of judging.
// RUN: exits 1 kiln run %s %{script} --counters --expected_output=128xf32=0

// RUN: exits 2 kiln run %s --counters | FileCheck %s --check-prefix=CPU
// CPU: error: only the simulator has --counters; add --target=cuda-sim
// RUN: exits 2 kiln run %s --target=cuda-sim --json | FileCheck %s --check-prefix=ALONE
// ALONE: error: --json is for --counters

#same = affine_map<(i, j) -> (i, j)>
#row = affine_map<(i, j) -> (i)>
func.func @main(%x: tensor<128x2xf32>) -> tensor<128xf32> {
  %empty = tensor.empty() : tensor<128x2xf32>
  %none = tensor.empty() : tensor<128xf32>
  %zero = arith.constant 0.0 : f32
  %zeros = linalg.fill ins(%zero : f32) outs(%none : tensor<128xf32>) -> tensor<128xf32>
  %squares = linalg.generic {indexing_maps = [#same, #same], iterator_types = ["parallel", "parallel"]}
      ins(%x : tensor<128x2xf32>) outs(%empty : tensor<128x2xf32>) {
  ^bb0(%e: f32, %old: f32):
    %square = arith.mulf %e, %e : f32
    linalg.yield %square : f32
  } -> tensor<128x2xf32>
  %sums = linalg.generic {indexing_maps = [#same, #row], iterator_types = ["parallel", "reduction"]}
      ins(%squares : tensor<128x2xf32>) outs(%zeros : tensor<128xf32>) {
  ^bb0(%square: f32, %old: f32):
    %sum = arith.addf %old, %square : f32
    linalg.yield %sum : f32
  } -> tensor<128xf32>
  return %sums : tensor<128xf32>
}
