// A scatter's trips may meet, so they run in order: in one block, which shares out each row.
// RUN: kiln dispatches %s --target=cuda | FileCheck %s
// CHECK: scatter_dispatch
// CHECK: strategy: fallback
// CHECK-NEXT: the trips of scf.for run in order
// RUN: kiln opt %s --target=cuda --function=scatter --emit=loops | FileCheck %s --check-prefix=BLOCK
// BLOCK: scf.forall (%{{.*}}) in (1)
// BLOCK: scf.for
// BLOCK: gpu.barrier
// BLOCK: kiln.map = "threads"
// BLOCK: kiln.map = "blocks"

// Trips that keep to their own rows become blocks.
// CHECK: rows_dispatch
// CHECK: strategy: fallback
// CHECK-NOT: in order
// RUN: kiln opt %s --target=cuda --function=rows --emit=loops | FileCheck %s --check-prefix=ROWS
// ROWS: scf.forall (%{{.*}}) in (6)
// ROWS: kiln.map = "threads"
// ROWS: kiln.map = "blocks"

// CHECK: horner_dispatch
// CHECK: strategy: reduction.thread
// CHECK-NEXT: keeps its order, on one thread

// The fill that bufferization makes of a constant is shared out too.
// RUN: kiln opt %s --target=cuda --function=scatter -s none --emit=loops | FileCheck %s --check-prefix=FILL
// FILL: scf.forall (%{{.*}}, %{{.*}}) in (4, 300)

// RUN: %same %s --target=cuda-sim

func.func @scatter(%places: tensor<9xi32>, %rows: tensor<9x300xi32>) -> tensor<4x300xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c9 = arith.constant 9 : index
  %ones = arith.constant dense<1> : tensor<4x300xi32>
  %r = scf.for %i = %c0 to %c9 step %c1 iter_args(%table = %ones) -> tensor<4x300xi32> {
    %number = tensor.extract %places[%i] : tensor<9xi32>
    %index = arith.index_cast %number : i32 to index
    %place = arith.andi %index, %c3 : index
    %old = tensor.extract_slice %table[%place, 0] [1, 300] [1, 1] : tensor<4x300xi32> to tensor<300xi32>
    %row = tensor.extract_slice %rows[%i, 0] [1, 300] [1, 1] : tensor<9x300xi32> to tensor<300xi32>
    %new = linalg.add ins(%old, %row : tensor<300xi32>, tensor<300xi32>) outs(%old : tensor<300xi32>) -> tensor<300xi32>
    %next = tensor.insert_slice %new into %table[%place, 0] [1, 300] [1, 1] : tensor<300xi32> into tensor<4x300xi32>
    scf.yield %next : tensor<4x300xi32>
  }
  return %r : tensor<4x300xi32>
}

func.func @rows(%x: tensor<6x50xi32>) -> tensor<6x50xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c6 = arith.constant 6 : index
  %r = scf.for %i = %c0 to %c6 step %c1 iter_args(%all = %x) -> tensor<6x50xi32> {
    %old = tensor.extract_slice %all[%i, 0] [1, 50] [1, 1] : tensor<6x50xi32> to tensor<1x50xi32>
    %new = linalg.mul ins(%old, %old : tensor<1x50xi32>, tensor<1x50xi32>) outs(%old : tensor<1x50xi32>) -> tensor<1x50xi32>
    %next = tensor.insert_slice %new into %all[%i, 0] [1, 50] [1, 1] : tensor<1x50xi32> into tensor<6x50xi32>
    scf.yield %next : tensor<6x50xi32>
  }
  return %r : tensor<6x50xi32>
}

func.func @horner(%x: tensor<2000xi32>, %start: tensor<i32>) -> tensor<i32> {
  %r = linalg.reduce ins(%x : tensor<2000xi32>) outs(%start : tensor<i32>) dimensions = [0]
    (%e: i32, %acc: i32) {
      %three = arith.constant 3 : i32
      %scaled = arith.muli %acc, %three : i32
      %next = arith.addi %scaled, %e : i32
      linalg.yield %next : i32
    }
  return %r : tensor<i32>
}
