// Sizes that are dynamic in their types, but constant and unequal, are the program's fault and not kiln's.
// DEFINE: %{refused} = exits 2 kiln opt %s -e 'local exp, add = func:find("linalg.exp"), func:find("linalg.add")'
// RUN: %{refused} -e 'add:tile({ 2 })' | FileCheck %s
// RUN: %{refused} -e 'add:fuse_into(exp:tile({ 2 }))' | FileCheck %s
// RUN: %{refused} -e 'add:pad({ 4 })' | FileCheck %s
// RUN: %{refused} -e 'add:collapse_loops()' | FileCheck %s
// CHECK: error: {{.*}}the sizes of this op disagree, so it fails whenever it runs
// RUN: exits 2 kiln run %s -e 'local add = func:find("linalg.add") assert(not kiln.try(function() add:tile({ 2 }) end))' \
// RUN:   | FileCheck %s --check-prefix=FAILS
// RUN: exits 2 kiln run %s | FileCheck %s --check-prefix=FAILS
// In a dispatch too, though the check stays in the host.
// RUN: kiln opt %s --cpu=x86-64 --emit=loops -o %t
// RUN: echo 'return { dispatch = function(func) if #func:find("linalg.add") > 0 then func:find("linalg.add"):tile({ 2 }) end end }' > %t.lua
// RUN: exits 2 kiln opt %s -s %t.lua | FileCheck %s
// FAILS: error: the operands of linalg.add disagree: dimension 1 of operand 1 has size 4, but loop d1 has the extent 8
func.func @mis(%x: tensor<6x8xf32>, %y: tensor<6x4xf32>) -> tensor<?x?xf32> {
  %c6 = arith.constant 6 : index
  %c4 = arith.constant 4 : index
  %e = tensor.empty(%c6, %c4) : tensor<?x?xf32>
  %yy = tensor.cast %y : tensor<6x4xf32> to tensor<?x?xf32>
  %p = linalg.exp ins(%yy : tensor<?x?xf32>) outs(%e : tensor<?x?xf32>) -> tensor<?x?xf32>
  %r = linalg.add ins(%x, %p : tensor<6x8xf32>, tensor<?x?xf32>) outs(%e : tensor<?x?xf32>) -> tensor<?x?xf32>
  return %r : tensor<?x?xf32>
}
