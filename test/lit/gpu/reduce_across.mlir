// DEFINE: %{across} = --target=cuda-sim -s %S/Inputs/across.lua
// DEFINE: %{searches} = %S/../reduction/Inputs/searches.mlir \
// DEFINE:   --flagfile=%S/../reduction/Inputs/searches.flags
// DEFINE: %{op} = --target=cuda --function=sum -e 'local op = func:find("linalg.generic")'

// Every kind of combiner, from an init that is not neutral, with a last chunk that is short.
// RUN: %same %S/../transform/Inputs/combiners.mlir %{across}
// DEFINE: %{wide} = %{across} --param=group=blocks --param=threads=96 --param=run=4 --param=rows=3
// RUN: %same %s %{wide} --function=sum
// RUN: %same %s %{wide} --function=widths --exact

// Ties and NaN go as they would in order, also among a few threads or outside any launch.
// RUN: %same %{searches} %{across}
// RUN: %same %{searches} %{across} --param=group=blocks --param=threads=3 --param=run=2 --param=rows=4
// RUN: %same %{searches} %{across} --param=group=none --param=threads=4

// Sizes that are known only at run time, down to none.
// RUN: %same %s %{across} --function=dynamic --param=run=4 --input=2x0xi32=1 --input=2xi32=7
// RUN: %same %s %{across} --function=dynamic --param=run=4 --input=0x5xi32=1 --input=0xi32=7
// RUN: %same %s %{across} --function=dynamic --param=run=4 --input=3x261xi32=1 --input=3xi32=7 \
// RUN:   --expected_output=3xi32=268

// A thread loads 16 bytes at a time and accumulates in a register; five shuffles merge a warp.
// RUN: kiln opt %s %{across} --function=sum --param=run=4 --emit=ptx \
// RUN:   | FileCheck %s --check-prefix=PTX --implicit-check-not=.local --implicit-check-not=st.shared
// PTX: ld.global.nc.v4
// PTX: st.shared
// PTX-COUNT-5: shfl.sync.bfly
// PTX-NOT: shfl

// Only a floating-point sum or product is reordered.
// RUN: kiln opt %s %{across} --function=sum --print-steps 2>&1 | FileCheck %s --check-prefix=REORDERS
// REORDERS: reduce_across{{.*}}reordering
// RUN: kiln opt %s %{across} --function=dynamic --print-steps 2>&1 | FileCheck %s --check-prefix=KEEPS
// KEEPS: reduce_across{{.*}}exact
// RUN: exits 2 kiln opt %s %{across} --function=sum --exact | FileCheck %s --check-prefix=EXACT
// EXACT: error: reduce_across: {{.*}}--exact

// A combiner that kiln does not know must be declared.
// RUN: %same %S/Inputs/union.mlir --target=cuda-sim -e 'local op = func:find("linalg.generic")' \
// RUN:   -e 'op:declare_combiner({ 0 }, function(p, q, b) return b:clone_body(op, { q, p }) end)' \
// RUN:   -e 'op:tile({ 1 }, { parallel = true }):map("warps") op:reduce_across("d1", 32)'
// RUN: exits 2 kiln opt %S/../transform/Inputs/ordered.mlir %{across} --function=horner \
// RUN:   | FileCheck %s --check-prefix=ORDER
// ORDER: error: reduce_across: splitting the reduction could change the result

// A merge that later steps take out of its form is an ordinary op again.
// RUN: %same %s --target=cuda-sim --function=sum -e 'local op = func:find("linalg.generic")' \
// RUN:   -e 'local _, merge = op:reduce_across("d1", 8) merge:tile({ 1 }, { parallel = true }):map("threads")'
// RUN: %same %s --target=cuda-sim --function=sum -e 'local op = func:find("linalg.generic")' \
// RUN:   -e 'local _, merge = op:reduce_across("d1", 8) merge:split_reduction("d1", 2)'

// RUN: exits 2 kiln opt %s --function=sum -s %S/Inputs/across.lua --param=group=none \
// RUN:   | FileCheck %s --check-prefix=CPU
// CPU: error: reduce_across: {{.*}}--target=cuda
// RUN: exits 2 kiln opt %s %{across} --function=sum --param=threads=64 | FileCheck %s --check-prefix=WARP
// WARP: error: reduce_across: it asks for 64 threads, but a warp has at most 32
// RUN: exits 2 kiln opt %s %{op} -e 'op:reduce_across("d1", 2048)' | FileCheck %s --check-prefix=BLOCK
// BLOCK: error: reduce_across: it asks for 2048 threads, but a block has at most 1024
// RUN: exits 2 kiln opt %s %{across} --function=sum --param=group=threads | FileCheck %s --check-prefix=THREAD
// THREAD: error: reduce_across: linalg.generic is in a loop of threads
// RUN: exits 2 kiln opt %s %{op} -e 'op:reduce_across("d0", 32)' | FileCheck %s --check-prefix=PARALLEL
// PARALLEL: error: reduce_across: d0 is a parallel loop
// RUN: exits 2 kiln opt %s %{op} -e 'op:reduce_across("d1", 32, { run = 1 << 40 })' \
// RUN:   | FileCheck %s --check-prefix=LONG
// LONG: error: reduce_across: a run of 1099511627776 is too long
// RUN: exits 2 kiln opt %s %{op} -e 'select(2, op:reduce_across("d1", 32)):reduce_across("d1", 4)' \
// RUN:   | FileCheck %s --check-prefix=TWICE
// TWICE: error: reduce_across: the threads of its group share this op already
// RUN: exits 2 kiln opt %S/../reduction/Inputs/sums.mlir %{across} | FileCheck %s --check-prefix=ALONG
// ALONG: error: reduce_across: result 2 runs along d1

#matrix = affine_map<(i, j) -> (i, j)>
#row = affine_map<(i, j) -> (i)>
#rows = {indexing_maps = [#matrix, #row], iterator_types = ["parallel", "reduction"]}

func.func @sum(%x: tensor<5x1024xf32>, %start: tensor<5xf32>) -> tensor<5xf32> {
  %r = linalg.generic #rows ins(%x : tensor<5x1024xf32>) outs(%start : tensor<5xf32>) {
  ^bb0(%e: f32, %acc: f32):
    %next = arith.addf %acc, %e : f32
    linalg.yield %next : f32
  } -> tensor<5xf32>
  return %r : tensor<5xf32>
}

func.func @dynamic(%x: tensor<?x?xi32>, %start: tensor<?xi32>) -> tensor<?xi32> {
  %r = linalg.generic #rows ins(%x : tensor<?x?xi32>) outs(%start : tensor<?xi32>) {
  ^bb0(%e: i32, %acc: i32):
    %next = arith.addi %acc, %e : i32
    linalg.yield %next : i32
  } -> tensor<?xi32>
  return %r : tensor<?xi32>
}

// Elements that are wider and narrower than a shuffle, in one op.
func.func @widths(%x: tensor<4x77xi64>, %y: tensor<4x77xbf16>, %a: tensor<4xi64>, %b: tensor<4xbf16>,
                  %c: tensor<4xi1>, %d: tensor<4xf64>)
    -> (tensor<4xi64>, tensor<4xbf16>, tensor<4xi1>, tensor<4xf64>) {
  %r:4 = linalg.generic {indexing_maps = [#matrix, #matrix, #row, #row, #row, #row],
                         iterator_types = ["parallel", "reduction"]}
      ins(%x, %y : tensor<4x77xi64>, tensor<4x77xbf16>)
      outs(%a, %b, %c, %d : tensor<4xi64>, tensor<4xbf16>, tensor<4xi1>, tensor<4xf64>) {
  ^bb0(%e: i64, %f: bf16, %sum: i64, %most: bf16, %odd: i1, %least: f64):
    %spread = arith.constant 0x1234567890ABCDEF : i64
    %wide = arith.muli %e, %spread : i64
    %0 = arith.addi %sum, %wide : i64
    %1 = arith.maximumf %most, %f : bf16
    %bit = arith.trunci %e : i64 to i1
    %2 = arith.xori %odd, %bit : i1
    %real = arith.sitofp %wide : i64 to f64
    %3 = arith.minimumf %least, %real : f64
    linalg.yield %0, %1, %2, %3 : i64, bf16, i1, f64
  } -> (tensor<4xi64>, tensor<4xbf16>, tensor<4xi1>, tensor<4xf64>)
  return %r#0, %r#1, %r#2, %r#3 : tensor<4xi64>, tensor<4xbf16>, tensor<4xi1>, tensor<4xf64>
}
