// RUN: kiln opt %s -s none -o %t.mlir
// RUN: FileCheck %s --input-file=%t.mlir
// RUN: round-trips %t.mlir

#place = loc("model.py":1:2)

// CHECK: kiln.line = "a\0Ab"
// CHECK-SAME: kiln.long = 0.1 : f32
// CHECK-SAME: kiln.pair = tuple<i1, f32>
// CHECK-SAME: kiln.places = [loc(unknown), loc(unknown)]
// CHECK-SAME: kiln.wide = -3 : i128
func.func @main() attributes {
    kiln.line = "a\nb", kiln.pair = tuple<i1, f32>, kiln.wide = -3 : i128,
    kiln.long = 0.1000000000000000000000000000000000000000000000000000000000000000001 : f32,
    kiln.places = [#place, loc("model.py":3:4)]} {
  // CHECK: ub.poison : f32
  %0 = ub.poison <#ub.poison> : f32
  return
}
