// No step takes an op on buffers, so the listing must not name the strategy that was only tried.
// RUN: kiln dispatches %s | FileCheck %s
// CHECK: strategy: reduction.sequential

func.func @main(%a: memref<64x64xf32>, %x: memref<64xf32>) -> memref<64xf32> {
  %y = memref.alloc() : memref<64xf32>
  memref.copy %x, %y : memref<64xf32> to memref<64xf32>
  linalg.matvec ins(%a, %x : memref<64x64xf32>, memref<64xf32>) outs(%y : memref<64xf32>)
  return %y : memref<64xf32>
}
