// DEFINE: %{linear} = %S/Inputs/linear.mlir
// DEFINE: %{ops} = local fill, matmul, relu = func:find("linalg.fill"), func:find("linalg.matmul"), func:find("linalg.generic")

// The fill, the product and the activation all work on the result's tile, also once it is vector code.
// DEFINE: %{steps} = -e '%{ops} local rows = relu:tile_and_fuse({ 4 }) relu:in_place(1) relu:tile({ 1, 8 }) relu:vectorize()'
// RUN: %same %{linear} %{steps}
// RUN: %same %{linear} --function=dynamic --input=9x5xf32=2 --input=5x17xf32=3 --input=17xf32=1 %{steps}
// RUN: kiln opt %{linear} %{steps} | mlir-opt -o /dev/null
// RUN: kiln opt %{linear} --function=static --emit=buffers %{steps} | FileCheck %s --implicit-check-not=memref.alloc --implicit-check-not=memref.copy
// CHECK: memref.alloc() {{.*}}memref<13x19xf32>

// An input that the op reads twice, and that an earlier op reads too.
// RUN: %same %s --function=square -e 'func:find("linalg.mul"):in_place(2)'
// RUN: kiln opt %s --function=square -e 'func:find("linalg.mul"):in_place(2)' | FileCheck %s --check-prefix=TWICE
// TWICE: %[[EXP:[^ ]+]] = linalg.exp ins(%arg0 : {{.*}}) outs(%arg1
// TWICE: linalg.generic {{[{].*[}]}} outs(%[[EXP]]

// Refusals.
// DEFINE: %{refused} = exits 2 kiln opt %{linear} --function=static -e
// RUN: %{refused} '%{ops} relu:in_place(3)' | grep 'operand 3 is not an input'
// RUN: %{refused} '%{ops} relu:in_place(2)' | grep 'input 2 differs from the result in its layout'
// RUN: %{refused} '%{ops} matmul:in_place(1)' | grep 'write each element of it without reading it'
// RUN: %{refused} '%{ops} relu:tile({ 4 }) relu:in_place(1)' | grep 'not computed by a structured op beside this one'
// RUN: exits 2 kiln opt %s --function=square -e 'func:find("linalg.negf"):in_place(1)' | grep 'linalg.mul still needs what would be overwritten'
// RUN: exits 2 kiln opt %s --function=late -e 'func:find("linalg.negf"):in_place(1)' | grep 'comes from linalg.abs, which runs too late'
// RUN: exits 2 kiln opt %s --function=checked -e 'func:find("linalg.negf"):in_place(1)' | grep 'not known to fit until this check has passed'

!t = tensor<5x7xf32>

func.func @square(%x: !t, %out: !t) -> (!t, !t) {
  %empty = tensor.empty() : !t
  %e = linalg.exp ins(%x : !t) outs(%empty : !t) -> !t
  %n = linalg.negf ins(%e : !t) outs(%empty : !t) -> !t
  %s = linalg.mul ins(%e, %e : !t, !t) outs(%out : !t) -> !t
  return %n, %s : !t, !t
}

func.func @late(%x: !t) -> !t {
  %empty = tensor.empty() : !t
  %e = linalg.exp ins(%x : !t) outs(%empty : !t) -> !t
  %a = linalg.abs ins(%x : !t) outs(%empty : !t) -> !t
  %n = linalg.negf ins(%e : !t) outs(%a : !t) -> !t
  return %n : !t
}

func.func @checked(%x: tensor<?xf32>, %out: tensor<?xf32>) -> tensor<?xf32> {
  %e = linalg.exp ins(%x : tensor<?xf32>) outs(%x : tensor<?xf32>) -> tensor<?xf32>
  %n = linalg.negf ins(%e : tensor<?xf32>) outs(%out : tensor<?xf32>) -> tensor<?xf32>
  return %n : tensor<?xf32>
}
