// Buffers that find no room in shared or local memory come from the device's heap.
// DEFINE: %{op} = -e 'local op = func:find("linalg.generic")'
// DEFINE: %{copy} = -e 'for i = 1, 6 do op:pack_operand(i) end'
// DEFINE: %{check} = kiln run %s --target=cuda-sim --check --remarks

// Six buffers of 32 KiB, which bufferization puts on the stack.
// RUN: %{check} %{op} -e 'op:tile({ 1 }, { parallel = true }):map("blocks")' %{copy} 2>&1 | FileCheck %s
// CHECK: remark: a buffer of 32768 bytes is allocated on the device's heap: there is no room for it in shared memory
// CHECK: the results match

// Each of four warps has its own.
// RUN: %{check} %{op} -e 'op:tile({ 1, 2048 }, { parallel = true }):map("warps", { threads = 128 })' %{copy} 2>&1 \
// RUN:   | FileCheck %s --check-prefix=WARPS
// WARPS: remark: a buffer of 8192 bytes is allocated on the device's heap
// WARPS: the results match

// A promoted tile is then copied without `cp.async`.
// RUN: %{check} %{op} -e 'op:tile({ 1 }, { parallel = true }):map("blocks")' \
// RUN:   -e 'for i = 1, 5 do op:pack_operand(i) end op:promote(6)' 2>&1 | FileCheck %s

// RUN: %{check} %{op} -e 'op:tile({ 3 }, { parallel = true }):map("threads")' %{copy} 2>&1 | FileCheck %s --check-prefix=LOCAL
// LOCAL: remark: a buffer of 98304 bytes is allocated on the device's heap: there is no room for it in local memory
// LOCAL: the results match

!rows = tensor<3x8192xi32>
#each = affine_map<(i, j) -> (i, j)>
func.func @main(%a: !rows, %b: !rows, %c: !rows, %d: !rows, %e: !rows, %f: !rows) -> !rows {
  %empty = tensor.empty() : !rows
  %mixed = linalg.generic {indexing_maps = [#each, #each, #each, #each, #each, #each, #each], iterator_types = ["parallel", "parallel"]}
      ins(%a, %b, %c, %d, %e, %f : !rows, !rows, !rows, !rows, !rows, !rows) outs(%empty : !rows) {
  ^bb0(%u: i32, %v: i32, %w: i32, %x: i32, %y: i32, %z: i32, %out: i32):
    %0 = arith.subi %u, %v : i32
    %1 = arith.xori %0, %w : i32
    %2 = arith.muli %1, %x : i32
    %3 = arith.subi %2, %y : i32
    %4 = arith.xori %3, %z : i32
    linalg.yield %4 : i32
  } -> !rows
  return %mixed : !rows
}
