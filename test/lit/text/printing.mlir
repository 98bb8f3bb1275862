// RUN: kiln opt %s -s none | FileCheck %s
// RUN: kiln opt %s -s none --elide-constants=3 > %t
// RUN: FileCheck %s --check-prefix=ELIDED < %t
// RUN: exits 2 kiln opt %t -s none | FileCheck %s --check-prefix=RELOAD

// CHECK-LABEL: func.func @names_say_what_a_value_is(%arg0: index)
// CHECK-NEXT: %c0 = arith.constant 0 : index
// CHECK-NEXT: %c0_1 = arith.constant 0 : index
// CHECK-NEXT: %c-3_i8 = arith.constant -3 : i8
// CHECK-NEXT: %true = arith.constant true
// CHECK-NEXT: %c1 = arith.constant 1 : index
// CHECK-NEXT: %0:2 = scf.for %i = %c0 to %arg0 step %c1 iter_args(%acc = %c0, %acc_1 = %c0_1)
// CHECK-NEXT:   scf.for %i_1 = %c0 to %i step %c1 {
// CHECK:      scf.for %i = %0#0 to %0#1 step %c1 {
func.func @names_say_what_a_value_is(%n: index) {
  %a = arith.constant 0 : index
  %b = arith.constant 0 : index
  %c = arith.constant 253 : i8
  %d = arith.constant 1 : i1
  %one = arith.constant 1 : index
  %x, %y = scf.for %p = %a to %n step %one iter_args(%u = %a, %v = %b) -> (index, index) {
    scf.for %q = %a to %p step %one {}
    scf.yield %v, %u : index, index
  }
  scf.for %r = %x to %y step %one {}
  return
}

// CHECK-LABEL: func.func @floats_have_no_more_digits_than_they_need
// CHECK-NEXT: dense<[0.0, -0.0, 0.1, 257.0, 1.0e-05, 3.4028235e+38, 0xFF800000]>
// ELIDED: dense_resource<__elided__> : tensor<7xf32>
// RELOAD: error: the data of this constant was elided
func.func @floats_have_no_more_digits_than_they_need() {
  %0 = arith.constant dense<[0.000000e+00, -0.0, 1.000000e-01, 2.570000e+02, 0.00001,
                             3.40282347E+38, 0xFF800000]> : tensor<7xf32>
  return
}

// CHECK-LABEL: func.func @large_constants_are_hexadecimal
// CHECK-NEXT: dense<"0x{{(0102030405060708090A0B){10}0102030405060708090A0B}}"> : tensor<121xi8>
// CHECK-NEXT: dense<[1.0, 2.0]> : tensor<2xf32>
// CHECK-NEXT: dense<[true, false, true]> : tensor<3xi1>
func.func @large_constants_are_hexadecimal() {
  %0 = arith.constant dense_resource<bytes> : tensor<121xi8>
  %1 = arith.constant dense_resource<"two floats"> : tensor<2xf32>
  %2 = arith.constant dense_resource<flags> : tensor<3xi1>
  return
}

{-#
  dialect_resources: {
    builtin: {
      bytes: "0x010000000102030405060708090A0B0102030405060708090A0B0102030405060708090A0B0102030405060708090A0B0102030405060708090A0B0102030405060708090A0B0102030405060708090A0B0102030405060708090A0B0102030405060708090A0B0102030405060708090A0B0102030405060708090A0B",
      "two floats": "0x400000000000803F00000040",
      flags: "0x01000000010001"
    }
  },
  external_resources: { mlir_reproducer: { pipeline: "builtin.module()", verify_each: true } }
#-}

// The custom form could not show these.
// RUN: kiln opt %s -s none --print-generic | not grep -E "(arg|res)_attrs"
func.func @empty_signature_attributes_are_dropped(%n: index)
    attributes {arg_attrs = [{}], res_attrs = []} {
  return
}
