// What the analyses make of bodies that exporters rarely write.
// RUN: kiln opt %s -o %t -e 'for _, op in ipairs(func:find(kiln.match.reduction())) do \
// RUN:   local all, why = op:combiners() print(all and all[#all].kind or why) end' 2>&1 | FileCheck %s
// RUN: %same %s -e 'for _, op in ipairs(func:find(kiln.match.reduction())) do \
// RUN:   kiln.try(op.split_reduction, op, "d0", 2) end' --function=positions
// RUN: %same %s --function=constant_zero_point --cpu=x86-64 -e 'func:find(kiln.match.quantized_product()):use_dot_product()'
#all = affine_map<(i) -> (i)>
#none = affine_map<(i) -> ()>
#one = {indexing_maps = [#all, #none], iterator_types = ["reduction"]}
#two = {indexing_maps = [#all, #all, #none, #none], iterator_types = ["reduction"]}

// A table of positions serves an argmax only if it counts upwards.
// CHECK:      argmax
// CHECK-NEXT: it is no maximum or minimum, nor the index of one
func.func @positions(%x: tensor<5xf32>) -> (tensor<i32>, tensor<i32>) {
  %low = arith.constant dense<0xFF800000> : tensor<f32>
  %zero = arith.constant dense<0> : tensor<i32>
  %rising = arith.constant dense<[0, 2, 3, 7, 9]> : tensor<5xi32>
  %mixed = arith.constant dense<[0, 2, 1, 7, 9]> : tensor<5xi32>
  %a:2 = linalg.generic #two ins(%x, %rising : tensor<5xf32>, tensor<5xi32>) outs(%low, %zero : tensor<f32>, tensor<i32>) {
  ^bb0(%v: f32, %i: i32, %best: f32, %at: i32):
    %wins = arith.cmpf ogt, %v, %best : f32
    %value = arith.select %wins, %v, %best : f32
    %position = arith.select %wins, %i, %at : i32
    linalg.yield %value, %position : f32, i32
  } -> (tensor<f32>, tensor<i32>)
  %b:2 = linalg.generic #two ins(%x, %mixed : tensor<5xf32>, tensor<5xi32>) outs(%low, %zero : tensor<f32>, tensor<i32>) {
  ^bb0(%v: f32, %i: i32, %best: f32, %at: i32):
    %wins = arith.cmpf ogt, %v, %best : f32
    %value = arith.select %wins, %v, %best : f32
    %position = arith.select %wins, %i, %at : i32
    linalg.yield %value, %position : f32, i32
  } -> (tensor<f32>, tensor<i32>)
  return %a#1, %b#1 : tensor<i32>, tensor<i32>
}

// CHECK-NEXT: it is no associative and commutative operator
// CHECK-NEXT: it looks at a partial result
func.func @in_order(%x: tensor<5xi32>, %init: tensor<i32>) -> (tensor<i32>, tensor<i32>) {
  %a = linalg.generic #one ins(%x : tensor<5xi32>) outs(%init : tensor<i32>) {
  ^bb0(%v: i32, %acc: i32):
    %shifted = arith.shli %acc, %v : i32
    linalg.yield %shifted : i32
  } -> tensor<i32>
  %b = linalg.generic #one ins(%x : tensor<5xi32>) outs(%init : tensor<i32>) {
  ^bb0(%v: i32, %acc: i32):
    %small = arith.cmpi slt, %acc, %v : i32
    cf.assert %small, "too large"
    %sum = arith.addi %acc, %v : i32
    linalg.yield %sum : i32
  } -> tensor<i32>
  return %a, %b : tensor<i32>, tensor<i32>
}

// CHECK-NEXT: add
func.func @constant_zero_point(%a: tensor<3x8xi8>, %b: tensor<8x5xi8>, %c: tensor<3x5xi32>) -> tensor<3x5xi32> {
  %point = arith.constant -100 : i16
  %r = linalg.generic {indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (m, n)>],
                       iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%a, %b : tensor<3x8xi8>, tensor<8x5xi8>) outs(%c : tensor<3x5xi32>) {
  ^bb0(%x: i8, %y: i8, %acc: i32):
    %short = arith.extui %x : i8 to i16
    %centred = arith.subi %short, %point : i16
    %left = arith.extsi %centred : i16 to i32
    %right = arith.extsi %y : i8 to i32
    %product = arith.muli %left, %right : i32
    %sum = arith.addi %acc, %product : i32
    linalg.yield %sum : i32
  } -> tensor<3x5xi32>
  return %r : tensor<3x5xi32>
}
