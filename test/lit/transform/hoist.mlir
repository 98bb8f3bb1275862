// DEFINE: %{linear} = %S/Inputs/linear.mlir
// DEFINE: %{ops} = local fill, matmul, relu = func:find("linalg.fill"), func:find("linalg.matmul"), func:find("linalg.generic")

// A copy leaves the loops that it does not depend on.
// RUN: %same %{linear} -e '%{ops} matmul:tile({ m = 4 }) local copy = matmul:pack_operand(2) copy:hoist() assert(copy:parent() == func)'
// RUN: exits 2 kiln opt %{linear} --function=static -e '%{ops} local rows = matmul:tile({ m = 4 }) matmul:pack_operand(1):hoist(rows)' | FileCheck %s --check-prefix=VARIES
// VARIES: error: {{.*}}computes something else on each trip
// RUN: exits 2 kiln opt %{linear} --function=static -e '%{ops} relu:hoist(matmul:tile({ m = 4 }))' | FileCheck %s --check-prefix=OUTSIDE
// OUTSIDE: error: {{.*}}is not in the loop

// Unrolled rows each keep an accumulator of their own.
// RUN: kiln opt %{linear} --function=static -e '%{ops} local depth, rows = matmul:tile({ m = 7, k = 1 }, { order = { "k" } }) rows:unroll() matmul:vectorize({ n = 19 }) func:hoist()' | FileCheck %s --check-prefix=PARTS
// PARTS: scf.for {{.*}} -> ({{.*}}vector<7x19xf32>, vector<6x19xf32>)

// An accumulator stays in registers across any number of reduction loops.
// RUN: kiln opt %{linear} --function=static --emit=buffers -e '%{ops} matmul:tile({ k = 4 }) matmul:tile({ k = 2 }) matmul:tile({ k = 1 }) matmul:vectorize({ n = 19 })' | FileCheck %s --check-prefix=NESTED
// NESTED-COUNT-3: scf.for {{.*}} -> (vector<13x19xf32>)

// A division stays in a loop that may have no trips.
// RUN: kiln run %s --input=0 --input=0 -s none | FileCheck %s --check-prefix=NO_TRIPS
// NO_TRIPS: index=0
// RUN: exits 2 kiln opt %s -e 'func:find("arith.divsi"):hoist()' | FileCheck %s --check-prefix=TRAP
// TRAP: error: {{.*}}can fail at run time, and the loop may never reach it

func.func @main(%n: index, %d: index) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%sum = %c0) -> index {
    %share = arith.divsi %c1, %d : index
    %next = arith.addi %sum, %share : index
    scf.yield %next : index
  }
  return %r : index
}
