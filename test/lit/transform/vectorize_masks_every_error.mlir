// Lanes that do no work neither divide in an affine op, nor run a loop that no lane reaches.
// RUN: split-file %s %t
// RUN: %same %t/divide.mlir -e 'func:find("linalg.generic"):vectorize({ 8 })'
// RUN: exits 2 kiln opt %t/loop.mlir -e 'func:find("linalg.generic"):vectorize()' | FileCheck %s
// CHECK: error: {{.*}}scf.while in the body has no vector form

// A lane that does work still fails on a negative divisor, though the message cannot show it.
// RUN: sed 's/constant 5 : index/constant -1 : index/' %t/divide.mlir > %t/negative.mlir
// RUN: exits 2 kiln run %t/negative.mlir -e 'func:find("linalg.generic"):vectorize({ 8 })' | FileCheck %s --check-prefix=NEGATIVE
// RUN: exits 2 kiln run %t/negative.mlir -e 'func:find("linalg.generic"):vectorize({ 8 })' --target=ref | FileCheck %s --check-prefix=NEGATIVE
// NEGATIVE: error: a divisor of affine.apply is ?, but must be at least 1

//--- divide.mlir
#id = affine_map<(i) -> (i)>
func.func @affdiv(%x: tensor<5xi64>) -> tensor<5xi64> {
  %c5 = arith.constant 5 : index
  %c100 = arith.constant 100 : index
  %r = linalg.generic {indexing_maps = [#id], iterator_types = ["parallel"]} outs(%x : tensor<5xi64>) {
  ^bb0(%o: i64):
    %i = linalg.index 0 : index
    %d = arith.subi %c5, %i : index
    %q = affine.apply affine_map<(a)[b] -> (a floordiv b)>(%c100)[%d]
    %ii = arith.index_cast %q : index to i64
    linalg.yield %ii : i64
  } -> tensor<5xi64>
  return %r : tensor<5xi64>
}

//--- loop.mlir
#id = affine_map<(i) -> (i)>
func.func @unreached(%x: tensor<4xi1>, %start: i1) -> tensor<4xi1> {
  %r = linalg.generic {indexing_maps = [#id], iterator_types = ["parallel"]} outs(%x : tensor<4xi1>) {
  ^bb0(%o: i1):
    %v = scf.if %o -> i1 {
      %w = scf.while (%a = %start) : (i1) -> i1 {
        scf.condition(%a) %a : i1
      } do {
      ^bb0(%b: i1):
        scf.yield %b : i1
      }
      scf.yield %w : i1
    } else {
      scf.yield %o : i1
    }
    linalg.yield %v : i1
  } -> tensor<4xi1>
  return %r : tensor<4xi1>
}
