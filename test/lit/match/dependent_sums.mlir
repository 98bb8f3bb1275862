// Each function ends in a sum of exponentials less their maximum; some cannot be done in one pass.
// RUN: kiln opt %s -o %t -e 'local sums = func:find(kiln.match.reduction()) \
// RUN:   print(sums[#sums]:explain(kiln.match.dependent_sum()) or "matches")' 2>&1 | FileCheck %s
// RUN: %same %s --function=guarded -e 'func:find(kiln.match.dependent_sum()):reduce_online(2)'
#all = affine_map<(i) -> (i)>
#none = affine_map<(i) -> ()>
#two = {indexing_maps = [#all, #none, #none], iterator_types = ["reduction"]}

func.func private @maximum(%x: tensor<5xf32>) -> tensor<f32> {
  %low = arith.constant dense<0xFF800000> : tensor<f32>
  %max = linalg.reduce { arith.maximumf } ins(%x : tensor<5xf32>) outs(%low : tensor<f32>) dimensions = [0]
  return %max : tensor<f32>
}

// The maximum goes through a scalar and a splat, is tested by two comparisons, and is negated.
// CHECK: matches
func.func @guarded(%x: tensor<5xf32>) -> tensor<f32> {
  %zero = arith.constant dense<0.0> : tensor<f32>
  %max = call @maximum(%x) : (tensor<5xf32>) -> tensor<f32>
  %scalar = tensor.extract %max[] : tensor<f32>
  %again = tensor.splat %scalar : tensor<f32>
  %sum = linalg.generic #two ins(%x, %again : tensor<5xf32>, tensor<f32>) outs(%zero : tensor<f32>) {
  ^bb0(%v: f32, %m: f32, %acc: f32):
    %none = arith.constant 0.0 : f32
    %low = arith.constant 0xFF800000 : f32
    %high = arith.constant 0x7F800000 : f32
    %above = arith.cmpf ogt, %m, %low : f32
    %below = arith.cmpf olt, %m, %high : f32
    %finite = arith.andi %above, %below : i1
    %shift = arith.select %finite, %m, %none : f32
    %negated = arith.negf %shift : f32
    %centred = arith.addf %negated, %v : f32
    %exp = math.exp %centred : f32
    %next = arith.addf %acc, %exp : f32
    linalg.yield %next : f32
  } -> tensor<f32>
  return %sum : tensor<f32>
}

// CHECK-NEXT: weights exponentials that can be infinite
func.func @weighted(%x: tensor<5xf32>) -> tensor<f32> {
  %zero = arith.constant dense<0.0> : tensor<f32>
  %max = call @maximum(%x) : (tensor<5xf32>) -> tensor<f32>
  %sum = linalg.generic #two ins(%x, %max : tensor<5xf32>, tensor<f32>) outs(%zero : tensor<f32>) {
  ^bb0(%v: f32, %m: f32, %acc: f32):
    %none = arith.constant 0.0 : f32
    %high = arith.constant 0x7F800000 : f32
    %finite = arith.cmpf olt, %m, %high : f32
    %shift = arith.select %finite, %m, %none : f32
    %centred = arith.subf %v, %shift : f32
    %exp = math.exp %centred : f32
    %next = math.fma %exp, %v, %acc : f32
    linalg.yield %next : f32
  } -> tensor<f32>
  return %sum : tensor<f32>
}

// CHECK-NEXT: is no dependent sum
// CHECK-NEXT: is in another block than the sum
func.func @nested(%x: tensor<5xf32>, %wanted: i1) -> tensor<f32> {
  %zero = arith.constant dense<0.0> : tensor<f32>
  %max = call @maximum(%x) : (tensor<5xf32>) -> tensor<f32>
  %r = scf.if %wanted -> tensor<f32> {
    %sum = linalg.generic #two ins(%x, %max : tensor<5xf32>, tensor<f32>) outs(%zero : tensor<f32>) {
    ^bb0(%v: f32, %m: f32, %acc: f32):
      %centred = arith.subf %v, %m : f32
      %exp = math.exp %centred : f32
      %next = arith.addf %acc, %exp : f32
      linalg.yield %next : f32
    } -> tensor<f32>
    scf.yield %sum : tensor<f32>
  } else {
    scf.yield %zero : tensor<f32>
  }
  return %r : tensor<f32>
}

// CHECK-NEXT: is no dependent sum
// CHECK-NEXT: also has a result that it does not reduce
func.func @side_result(%x: tensor<5xf32>) -> (tensor<f32>, tensor<5xf32>) {
  %zero = arith.constant dense<0.0> : tensor<f32>
  %low = arith.constant dense<0xFF800000> : tensor<f32>
  %max:2 = linalg.generic {indexing_maps = [#all, #none, #all], iterator_types = ["reduction"]}
      ins(%x : tensor<5xf32>) outs(%low, %x : tensor<f32>, tensor<5xf32>) {
  ^bb0(%v: f32, %acc: f32, %unused: f32):
    %next = arith.maximumf %acc, %v : f32
    %negated = arith.negf %v : f32
    linalg.yield %next, %negated : f32, f32
  } -> (tensor<f32>, tensor<5xf32>)
  %sum = linalg.generic #two ins(%x, %max#0 : tensor<5xf32>, tensor<f32>) outs(%zero : tensor<f32>) {
  ^bb0(%v: f32, %m: f32, %acc: f32):
    %centred = arith.subf %v, %m : f32
    %exp = math.exp %centred : f32
    %next = arith.addf %acc, %exp : f32
    linalg.yield %next : f32
  } -> tensor<f32>
  return %sum, %max#1 : tensor<f32>, tensor<5xf32>
}
