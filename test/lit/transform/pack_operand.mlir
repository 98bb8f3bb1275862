// DEFINE: %{linear} = %S/Inputs/linear.mlir
// DEFINE: %{ops} = local fill, matmul, relu = func:find("linalg.fill"), func:find("linalg.matmul"), func:find("linalg.generic")

// Before the op; for a trip of a loop; and once for the whole function, in the order of use.
// RUN: %same %{linear} -e '%{ops} matmul:pack_operand(1)'
// RUN: %same %{linear} -e '%{ops} local columns = matmul:tile({ n = 8 }) matmul:tile({ m = 4 }) assert(matmul:pack_operand(2, { at = columns }):parent() == columns)'
// RUN: kiln opt %{linear} --function=static -e '%{ops} matmul:tile({ 4, 8, 2 }) matmul:pack_operand(2, { at = func })' | FileCheck %s --check-prefix=PANELS
// PANELS: tensor.empty() : tensor<3x4x2x8xf32>
// RUN: %same %{linear} --function=dynamic --input=0x3xf32=2 --input=3x5xf32=3 --input=5xf32=1 -e '%{ops} matmul:tile({ 4, 8, 2 }) matmul:pack_operand(2, { at = func }) matmul:pack_operand(1, { at = func, order = { "m" } })'
// RUN: %same %{linear} --function=dynamic --input=2x0xf32=2 --input=0x3xf32=3 --input=3xf32=1 -e '%{ops} matmul:tile({ 4, 8, 2 }) matmul:pack_operand(2, { at = func }) matmul:pack_operand(1, { at = func, order = { "m" } })'
// RUN: %same %{linear} --function=dynamic --input=1x1xf32=2 --input=1x1xf32=3 --input=1xf32=1 -e '%{ops} matmul:tile({ 4, 8, 2 }) matmul:pack_operand(2, { at = func }) matmul:pack_operand(1, { at = func, order = { "m" } })'
// RUN: %same %{linear} --function=dynamic --input=9x4xf32=2 --input=4x17xf32=3 --input=17xf32=1 -e '%{ops} matmul:tile({ 4, 8, 2 }) matmul:pack_operand(2, { at = func }) matmul:pack_operand(1, { at = func, order = { "m" } })'
// RUN: %same %{linear} -e '%{ops} matmul:tile({ 4, 8 }, { parallel = true }) local copy, loops = matmul:pack_operand(1, { at = func, order = { "k", "m" } }) assert(copy:name() == "linalg.transpose" and #loops == 1 and matmul:loops().k)'

// RUN: exits 2 kiln opt %{linear} --function=static -e '%{ops} matmul:pack_operand(4)' | FileCheck %s --check-prefix=OPERAND
// OPERAND: error: {{.*}}operand 4 is not a tensor
// RUN: exits 2 kiln opt %{linear} --function=static -e '%{ops} matmul:pack_operand(1, { order = { "n" } })' | FileCheck %s --check-prefix=ORDER
// ORDER: error: {{.*}}n is not a dimension of the operand
// RUN: exits 2 kiln opt %{linear} --function=static -e '%{ops} matmul:pack_operand(1, { at = relu:tile({ 4 }) })' | FileCheck %s --check-prefix=AROUND
// AROUND: error: {{.*}}`at` is not around the op
// RUN: exits 2 kiln opt %{linear} --function=static -e '%{ops} relu:tile_and_fuse({ 4 }) relu:pack_operand(1, { at = func })' | FileCheck %s --check-prefix=COMPUTED
// COMPUTED: error: {{.*}}computed by linalg.matmul inside the loops

// `first` changes the order of the copying loops, and not the buffer.
// RUN: %same %{linear} -e '%{ops} local _, _, depth = matmul:tile({ 4, 8, 3 }) matmul:pack_operand(2, { at = func, first = depth })'
// RUN: kiln opt %{linear} --function=static -e '%{ops} local _, _, depth = matmul:tile({ 4, 8, 2 }) local _, loops = matmul:pack_operand(2, { at = func, first = depth }) assert(loops[1]:loops()[1].step == 2 and loops[2]:loops()[1].step == 8)' | grep 'tensor.empty() : tensor<3x4x2x8xf32>'
// RUN: exits 2 kiln opt %{linear} --function=static -e '%{ops} matmul:pack_operand(2, { at = func, first = matmul:tile({ 4 }) })' | FileCheck %s --check-prefix=PICKS
// PICKS: error: {{.*}}`first` is no loop inside `at` that picks the tile
// RUN: exits 2 kiln opt %{linear} --function=static -e '%{ops} matmul:tile({ n = 8 }) matmul:pack_operand(2, { at = func, first = matmul:tile({ n = 2 }) })' | FileCheck %s --check-prefix=DEPENDS
// DEPENDS: error: {{.*}}this loop's range depends on a loop around it
// RUN: exits 2 kiln opt %{linear} --function=static -e '%{ops} matmul:pack_operand(3, { at = func, first = matmul:tile({ 4 }) })' | FileCheck %s --check-prefix=NO_LOOPS
// NO_LOOPS: error: {{.*}}no loops copy an init

// An init is updated in the buffer and copied back; a fill goes straight there.
// RUN: %same %{linear} -e '%{ops} assert(#matmul:pack_operand(3, { order = { "m" } }) == 2)'
// RUN: kiln opt %{linear} -e '%{ops} assert(#matmul:pack_operand(3, { order = { "m" } }) == 2)' | mlir-opt -o /dev/null
// RUN: %same %{linear} -e '%{ops} local _, tiles = matmul:tile({ 4, 8 }) matmul:tile({ k = 2 }) matmul:pack_operand(3, { at = tiles }):vectorize() matmul:vectorize()'
// RUN: kiln opt %{linear} -e '%{ops} local _, tiles = matmul:tile({ 4, 8 }) matmul:tile({ k = 2 }) matmul:pack_operand(3, { at = tiles }):vectorize() matmul:vectorize()' | mlir-opt -o /dev/null
// RUN: %same %{linear} --function=dynamic --input=0x3xf32=2 --input=3x5xf32=3 --input=5xf32=1 -e '%{ops} local _, tiles = matmul:tile({ 4, 8 }) matmul:tile({ k = 2 }) fill:fuse_into(tiles) matmul:pack_operand(3, { at = tiles })'
// RUN: %same %{linear} --function=dynamic --input=2x0xf32=2 --input=0x3xf32=3 --input=3xf32=1 -e '%{ops} local _, tiles = matmul:tile({ 4, 8 }) matmul:tile({ k = 2 }) fill:fuse_into(tiles) matmul:pack_operand(3, { at = tiles })'
// RUN: %same %{linear} --function=dynamic --input=9x4xf32=2 --input=4x17xf32=3 --input=17xf32=1 -e '%{ops} local _, tiles = matmul:tile({ 4, 8 }) matmul:tile({ k = 2 }) fill:fuse_into(tiles) matmul:pack_operand(3, { at = tiles })'
// RUN: %same %{linear} -e '%{ops} local rows = matmul:tile({ 4 }) matmul:tile({ n = 8 }, { parallel = true }) matmul:pack_operand(3, { at = rows })'
// RUN: kiln opt %{linear} --function=static --emit=buffers -e '%{ops} local _, tiles = matmul:tile({ 4, 8 }) matmul:tile({ k = 2 }) fill:fuse_into(tiles) matmul:pack_operand(3, { at = tiles })' | FileCheck %s --check-prefix=INIT
// INIT: memref.alloca() {{.*}}memref<4x8xf32>
// INIT-NOT: memref.copy
// INIT: linalg.fill
// INIT-NOT: memref.copy
// INIT: linalg.matmul
// INIT-NOT: memref.copy
// INIT: linalg.copy
// INIT-NOT: memref.copy
// RUN: exits 2 kiln opt %{linear} --function=static -e '%{ops} local _, tiles = matmul:tile({ 4, 8 }) matmul:tile({ k = 2 }) matmul:pack_operand(3, { at = tiles, order = { "m" } })' | FileCheck %s --check-prefix=LAYOUT
// LAYOUT: error: {{.*}}an init that loops update keeps its layout
// RUN: exits 2 kiln opt %{linear} --function=static -e '%{ops} relu:tile_and_fuse({ 4 }) matmul:pack_operand(3, { at = func })' | FileCheck %s --check-prefix=INSIDE
// INSIDE: error: {{.*}}the init is no part of a tensor
