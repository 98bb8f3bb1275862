// Arithmetic that cannot wrap is looked through, even under a division.
// RUN: kiln opt %s -e 'func:canonicalize()' | FileCheck %s

// CHECK-LABEL: @cannot_wrap
// CHECK: %[[ZERO:.+]] = arith.constant 0 : index
// CHECK: return %[[ZERO]]
func.func @cannot_wrap(%x: index, %k: i32, %p: i1, %t: tensor<?xf32>) -> index {
  %c0 = arith.constant 0 : index
  %c3 = arith.constant 3 : index
  %n = tensor.dim %t, %c0 : tensor<?xf32>
  %0 = arith.maxsi %x, %c0 : index
  %1 = arith.minsi %0, %n : index
  %2 = arith.index_cast %k : i32 to index
  %3 = arith.select %p, %1, %2 : index
  %4 = arith.remui %x, %n : index
  %5 = arith.divui %4, %c3 : index
  %6 = arith.remsi %x, %n : index
  %7 = arith.ceildivsi %6, %c3 : index
  %8 = affine.min affine_map<(a, b, c, d) -> (a + b * 2, c floordiv 2, d mod 5)>(%3, %5, %7, %n)
  %9 = arith.muli %8, %c3 : index
  %10 = affine.apply affine_map<(d0) -> (d0 mod 3)>(%9)
  return %10 : index
}

// Written out as one sum, the last of these would have 2^40 terms, and coefficients that wrap.
// CHECK-LABEL: @chain_of_remainders
// RUN: %same %s --function=chain_of_remainders --input=i32=5 \
// RUN:   -e 'func:find("scf.for"):unroll(20); func:canonicalize()'
func.func @chain_of_remainders(%seed: i32) -> index {
  %x = arith.index_cast %seed : i32 to index
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c20 = arith.constant 20 : index
  %0 = scf.for %i = %c0 to %c20 step %c1 iter_args(%state = %x) -> index {
    %1 = affine.apply affine_map<(d0) -> ((d0 * 3 + 1) mod 101)>(%state)
    %2 = affine.apply affine_map<(d0) -> ((d0 * 5 + 2) mod 103)>(%1)
    scf.yield %2 : index
  }
  return %0 : index
}

// CHECK-LABEL: @truncating_division_of_a_position
// CHECK-NOT: affine.min
// CHECK: return
func.func @truncating_division_of_a_position() -> tensor<10xindex> {
  %c3 = arith.constant 3 : index
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c10 = arith.constant 10 : index
  %empty = tensor.empty() : tensor<10xindex>
  %0 = scf.for %i = %c0 to %c10 step %c1 iter_args(%t = %empty) -> tensor<10xindex> {
    %quotient = arith.divsi %i, %c3 : index
    %remainder = arith.remsi %i, %c3 : index
    %whole = arith.muli %c3, %quotient : index
    %same = affine.min affine_map<(a, b) -> (a + b, 9)>(%whole, %remainder)
    %next = tensor.insert %same into %t[%i] : tensor<10xindex>
    scf.yield %next : tensor<10xindex>
  }
  return %0 : tensor<10xindex>
}
