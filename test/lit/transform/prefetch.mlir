// DEFINE: %{linear} = %S/Inputs/linear.mlir
// DEFINE: %{ops} = local fill, matmul, relu = func:find("linalg.fill"), func:find("linalg.matmul"), func:find("linalg.generic")

// Requests past the end of a tensor, or into an empty one, do no harm.
// DEFINE: %{steps} = -e '%{ops} local rows, columns = matmul:tile({ 4, 8, 1 }) matmul:prefetch(1, { distance = 1000 }) matmul:prefetch(2) matmul:prefetch(2, { at = columns }) matmul:prefetch(1, { at = rows }) matmul:vectorize() rows:unroll_and_jam(2) rows:parallelize()'
// RUN: %same %{linear} %{steps}
// RUN: %same %{linear} --function=dynamic --input=9x5xf32=2 --input=5x17xf32=3 --input=17xf32=1 %{steps}
// RUN: %same %{linear} --function=dynamic --input=2x0xf32=2 --input=0x3xf32=3 --input=3xf32=1 %{steps}
// RUN: kiln opt %{linear} %{steps} | mlir-opt -o /dev/null
// RUN: kiln opt %{linear} --emit=buffers --remarks -e '%{ops} local rows, columns = matmul:tile({ 4, 8, 1 }) matmul:prefetch(1, { distance = 1000 }) matmul:prefetch(2) matmul:prefetch(2, { at = columns }) matmul:prefetch(1, { at = rows }) matmul:vectorize() rows:unroll_and_jam(2) rows:parallelize()' 2>&1 | not grep 'is copied'

// One request for each line of a row. The accumulator stays in registers.
// RUN: kiln opt %{linear} --function=dynamic --emit=buffers -e '%{ops} matmul:tile({ 4, 32, 1 }) matmul:prefetch(2, { distance = 8 }) matmul:vectorize()' | FileCheck %s --check-prefix=LINES
// LINES: scf.for %[[K:[^ ]+]] = {{.*}} -> (vector<4x32xf32>)
// LINES: %[[AHEAD:[^ ]+]] = affine.apply affine_map<(d0) -> (d0 + 8)>(%[[K]])
// LINES-NEXT: memref.prefetch %[[B:[^ ]+]][%[[AHEAD]], %c0]
// LINES-NEXT: memref.prefetch %[[B]][%[[AHEAD]], %c16]
// LINES-NOT: memref.prefetch
// RUN: kiln opt %{linear} --function=dynamic --emit=asm -e '%{ops} matmul:tile({ 4, 32, 1 }) matmul:prefetch(2, { distance = 8 }) matmul:vectorize()' | FileCheck %s --check-prefix=CODE
// CODE: {{prefetcht0|prfm}}

// A tile that is narrower than a line asks for it once.
// RUN: kiln opt %{linear} --function=dynamic --emit=buffers -e '%{ops} matmul:tile({ 4, 8, 1 }) matmul:prefetch(1, { distance = 16 })' | FileCheck %s --check-prefix=NARROW
// NARROW: scf.if
// NARROW-COUNT-4: memref.prefetch
// NARROW-NOT: memref.prefetch

// A packed or padded operand.
// REDEFINE: %{steps} = -e '%{ops} local _, columns = matmul:tile({ 4, 8, 1 }) matmul:pack_operand(2, { at = func }) matmul:prefetch(2, { distance = 4 }) matmul:prefetch(2, { at = columns })'
// RUN: %same %{linear} %{steps}
// RUN: kiln opt %{linear} %{steps} | mlir-opt -o /dev/null
// RUN: kiln opt %{linear} --emit=buffers --remarks -e '%{ops} local _, columns = matmul:tile({ 4, 8, 1 }) matmul:pack_operand(2, { at = func }) matmul:prefetch(2, { distance = 4 }) matmul:prefetch(2, { at = columns })' 2>&1 | not grep 'is copied'
// REDEFINE: %{steps} = -e '%{ops} matmul:tile({ k = 2 }) matmul:pad({ k = 2 }) matmul:prefetch(2)'
// RUN: %same %{linear} %{steps}
// RUN: kiln opt %{linear} %{steps} | mlir-opt -o /dev/null

// After a task's last slab comes the next task's first. Each row of blocks asks for a part of it.
// REDEFINE: %{steps} = -e '%{ops} local tasks = matmul:tile({ 12, 16 }, { parallel = true }) local slabs = matmul:tile({ k = 4 }) matmul:prefetch(2, { at = tasks + slabs, over = matmul:tile({ 3 }) }) matmul:pack_operand(2, { at = slabs })'
// RUN: %same %{linear} %{steps}
// RUN: %same %{linear} --function=dynamic --input=29x9xf32=2 --input=9x33xf32=3 --input=33xf32=1 %{steps}
// RUN: %same %{linear} --function=dynamic --input=2x0xf32=2 --input=0x3xf32=3 --input=3xf32=1 %{steps}
// RUN: kiln opt %{linear} %{steps} | mlir-opt -o /dev/null
// RUN: kiln opt %{linear} --function=static -e '%{ops} local tasks = matmul:tile({ n = 16 }, { parallel = true }) local slabs = matmul:tile({ k = 4 }) matmul:prefetch(2, { at = tasks + slabs, over = matmul:tile({ 4 }) })' | FileCheck %s --check-prefix=SHARED
// SHARED: scf.forall (%[[N:[^ ]+]]) =
// SHARED: scf.for %[[K:[^ ]+]] =
// SHARED: scf.for %[[M:[^ ]+]] =
// SHARED-NEXT: %[[ROW:[^ ]+]] = affine.apply affine_map<(d0, d1) -> (d0 + d1 floordiv 4 - ((d0 floordiv 4 + 1) floordiv 2) * 8 + 4)>(%[[K]], %[[M]])
// SHARED-NEXT: %[[COLUMN:[^ ]+]] = affine.apply affine_map<(d0, d1) -> (d0 + ((d1 floordiv 4 + 1) floordiv 2) * 16)>(%[[N]], %[[K]])
// SHARED-NEXT: memref.prefetch %{{.*}}[%[[ROW]], %[[COLUMN]]], read, locality<2>
// SHARED-NOT: memref.prefetch

// Where each inner trip has a tile of its own, it asks for that tile of the next task, at any size.
// RUN: kiln opt %{linear} --function=dynamic -e '%{ops} local tasks = relu:tile({ 4 }, { parallel = true }) local _, runs = relu:tile({ 1, 16 }) relu:prefetch(1, { at = tasks, over = runs })' | FileCheck %s --check-prefix=STREAMS
// STREAMS: scf.forall (%[[TASK:[^ ]+]]) =
// STREAMS: scf.for %[[I:[^ ]+]] =
// STREAMS: scf.for %[[J:[^ ]+]] =
// STREAMS: %[[NEXT:[^ ]+]] = affine.apply affine_map<(d0, d1) -> (d0 + d1 + 4)>(%[[TASK]], %[[I]])
// STREAMS-NEXT: memref.prefetch %{{.*}}[%[[NEXT]], %[[J]]]

// Refusals.
// RUN: exits 2 kiln opt %{linear} --function=static -e '%{ops} matmul:prefetch(1)' | FileCheck %s --check-prefix=LOOP
// LOOP: error: {{.*}}the op is in no loop
// RUN: exits 2 kiln opt %{linear} --function=static -e '%{ops} matmul:tile({ 4 }) matmul:prefetch(1, { at = relu:tile({ 4 }) })' | FileCheck %s --check-prefix=AT
// AT: error: {{.*}}`at` is not around the op
// RUN: exits 2 kiln opt %{linear} --function=static -e '%{ops} local rows, columns = matmul:tile({ 4, 8 }) matmul:prefetch(2, { at = columns, over = rows })' | FileCheck %s --check-prefix=OVER
// OVER: error: {{.*}}`over` must be a loop around the op, inside `at`
// RUN: exits 2 kiln opt %{linear} --function=dynamic -e '%{ops} local rows, columns = matmul:tile({ 4, 8 }) matmul:prefetch(1, { at = rows, over = columns })' | FileCheck %s --check-prefix=TRIPS
// TRIPS: error: {{.*}}no known bound on them
// RUN: exits 2 kiln opt %{linear} --function=dynamic -e '%{ops} local _, rows = matmul:tile({ 4, 8 }, { order = { "n" } }) matmul:prefetch(1, { at = rows, over = matmul:tile({ n = 1 }) })' | FileCheck %s --check-prefix=UNBOUNDED
// UNBOUNDED: error: {{.*}}the tile is too large, or has no known bound
// RUN: exits 2 kiln opt %{linear} --function=static -e '%{ops} matmul:tile({ 4 }) matmul:prefetch(2)' | FileCheck %s --check-prefix=STILL
// STILL: error: {{.*}}cannot be shown to move from trip to trip
// RUN: exits 2 kiln opt %{linear} --function=static -e '%{ops} relu:tile_and_fuse({ 4 }) relu:prefetch(1)' | FileCheck %s --check-prefix=MADE
// MADE: error: {{.*}}the operand is made inside the loop
// RUN: exits 2 kiln opt %{linear} --function=static -e '%{ops} matmul:tile({ 4 }) matmul:prefetch(3)' | FileCheck %s --check-prefix=OPERAND
// OPERAND: error: {{.*}}operand 3 is not an input tensor
// RUN: exits 2 kiln opt %S/Inputs/nests.mlir --function=scan -e 'func:find("linalg.copy"):prefetch(1)' | FileCheck %s --check-prefix=STRIDED
// STRIDED: error: {{.*}}this slice skips elements
// RUN: exits 2 kiln opt %{linear} --function=static -e '%{ops} matmul:tile({ 4 }) matmul:prefetch(1, { distance = 1 << 40 })' | FileCheck %s --check-prefix=FAR
// FAR: error: {{.*}}`distance` must be at most
// RUN: exits 2 kiln opt %s -s none | FileCheck %s --check-prefix=LOAD
// LOAD: error: {{.*}}is supported only as the operand of
func.func @main(%t: tensor<f32>) -> f32 {
  %m = bufferization.to_buffer %t read_only : tensor<f32> to memref<f32>
  %x = memref.load %m[] : memref<f32>
  return %x : f32
}
