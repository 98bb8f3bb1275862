// A step that looks trips ahead is right or refused where an index is near its limits.
// RUN: split-file %s %t && cd %t
// RUN: %same top.mlir -e 'func:find("scf.for"):unroll()'
// RUN: %same top.mlir -e 'func:find("scf.for"):unroll(2)'
// RUN: %same top.mlir -e 'func:find("scf.for"):pipeline({ depth = 2, early = func:find("arith.muli") })'
// RUN: exits 2 kiln opt top.mlir -e 'func:find("scf.for"):pipeline({ depth = 8, early = func:find("arith.muli") })' | FileCheck %s
// RUN: exits 2 kiln opt strides.mlir -e 'func:find("scf.for")[1]:unroll(4)' | FileCheck %s
// RUN: exits 2 kiln opt strides.mlir -e 'func:find("scf.for")[1]:unroll_and_jam(4)' | FileCheck %s
// CHECK: error: {{.*}}too near the limits of a 64-bit index

// DEFINE: %{open} = %same open.mlir -e 'func:find("scf.for"):pipeline({ depth = 8, early = func:find("arith.muli") })'
// RUN: %{open} --input=9223372036854775802 --input=9223372036854775807
// RUN: %{open} --input=-9223372036854775807 --input=-9223372036854775804
// RUN: %{open} --input=0 --input=-9223372036854775807
// RUN: %{open} --input=9223372036854775807 --input=-9223372036854775807
// RUN: %{open} --input=9223372036854775787 --input=9223372036854775807

//--- open.mlir
func.func @main(%lower: index, %upper: index) -> index {
  %one = arith.constant 1 : index
  %sum = scf.for %i = %lower to %upper step %one iter_args(%so_far = %one) -> index {
    %square = arith.muli %i, %i : index
    %next = arith.addi %so_far, %square : index
    scf.yield %next : index
  }
  return %sum : index
}

//--- top.mlir
func.func @main() -> index {
  %lower = arith.constant 9223372036854775802 : index
  %upper = arith.constant 9223372036854775807 : index
  %one = arith.constant 1 : index
  %sum = scf.for %i = %lower to %upper step %one iter_args(%so_far = %one) -> index {
    %square = arith.muli %i, %i : index
    %next = arith.addi %so_far, %square : index
    scf.yield %next : index
  }
  return %sum : index
}

//--- strides.mlir
func.func @main(%upper: index) {
  %zero = arith.constant 0 : index
  %step = arith.constant 4611686018427387904 : index
  scf.for %i = %zero to %upper step %step {
    scf.for %j = %zero to %upper step %step {
    }
  }
  return
}
