// Steps keep a loop's trips where its bounds or its step are near the limits of an index.
// RUN: split-file %s %t && cd %t
// DEFINE: %{square} = local square = func:find("arith.muli")
// DEFINE: %{last} = %{square} local loops = func:find("scf.for") local loop = loops[#loops]
// RUN: %same open.mlir -e '%{last} loop:unroll(3)'
// RUN: %same open.mlir -e '%{last} loop:pipeline({ depth = 8, early = square })'
// RUN: %same open.mlir -e '%{last} loop:peel()'
// RUN: %same open.mlir -e '%{last} loop:peel({ front = 4 })'
// RUN: %same open.mlir -e '%{last} loop:coalesce({ depth = 1 })'

// RUN: %same constant.mlir -e 'func:find("scf.for"):unroll()'
// RUN: %same constant.mlir -e 'func:find("scf.for"):unroll(2)'
// RUN: %same constant.mlir -e '%{square} func:find("scf.for"):pipeline({ depth = 8, early = square })'
// RUN: %same constant.mlir -e 'func:find("scf.for"):peel({ front = 3 })'

// RUN: %same nest.mlir --input=9223372036854775807 -e 'func:find("scf.for")[1]:unroll_and_jam(4)'

//--- open.mlir
// Each row is a lower bound, an upper bound and a step.
func.func @main() -> index {
  %ranges = arith.constant dense<[
    [0, 10, 9223372036854775807],
    [0, 10, 4611686018427387904],
    [0, 9223372036854775807, 1152921504606846977],
    [-9223372036854775807, 9223372036854775807, 1152921504606846977],
    [-3, -8, 9223372036854775807],
    [9223372036854775802, 9223372036854775807, 1],
    [9223372036854775787, 9223372036854775807, 7],
    [-9223372036854775807, -9223372036854775804, 1],
    [0, -9223372036854775807, 1],
    [9223372036854775807, -9223372036854775807, 1]]> : tensor<10x3xindex>
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %rows = arith.constant 10 : index
  %total = scf.for %row = %c0 to %rows step %c1 iter_args(%start = %c1) -> index {
    %lower = tensor.extract %ranges[%row, %c0] : tensor<10x3xindex>
    %upper = tensor.extract %ranges[%row, %c1] : tensor<10x3xindex>
    %step = tensor.extract %ranges[%row, %c2] : tensor<10x3xindex>
    %sum = scf.for %i = %lower to %upper step %step iter_args(%so_far = %start) -> index {
      %square = arith.muli %i, %i : index
      %next = arith.addi %so_far, %square : index
      %counted = arith.addi %next, %c1 : index
      scf.yield %counted : index
    }
    scf.yield %sum : index
  }
  return %total : index
}

//--- constant.mlir
func.func @main() -> index {
  %lower = arith.constant 9223372036854775802 : index
  %upper = arith.constant 9223372036854775807 : index
  %one = arith.constant 1 : index
  %sum = scf.for %i = %lower to %upper step %one iter_args(%so_far = %one) -> index {
    %square = arith.muli %i, %i : index
    %next = arith.addi %so_far, %square : index
    scf.yield %next : index
  }
  %stride = arith.constant 4611686018427387905 : index
  %total = scf.for %i = %one to %upper step %stride iter_args(%so_far = %sum) -> index {
    %square = arith.muli %i, %i : index
    %next = arith.addi %so_far, %square : index
    scf.yield %next : index
  }
  return %total : index
}

//--- nest.mlir
func.func @main(%upper: index) -> index {
  %zero = arith.constant 0 : index
  %step = arith.constant 1152921504606846977 : index
  %total = scf.for %i = %zero to %upper step %step iter_args(%outer = %zero) -> index {
    %sum = scf.for %j = %zero to %upper step %step iter_args(%inner = %i) -> index {
      %next = arith.addi %inner, %j : index
      scf.yield %next : index
    }
    %next = arith.xori %outer, %sum : index
    scf.yield %next : index
  }
  return %total : index
}
