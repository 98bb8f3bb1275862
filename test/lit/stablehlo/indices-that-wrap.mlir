// Arithmetic on data, or on a loop's counter, wraps also where it gives an index.

!n = tensor<i32>

// RUN: kiln run %s -q --function=clamped --input=4xi32=10,11,12,13 --input=i32=2147483647 --expected_output=1xi32=10
func.func @clamped(%x: tensor<4xi32>, %i: !n) -> tensor<1xi32> {
  %zero = stablehlo.constant dense<0> : !n
  %three = stablehlo.constant dense<3> : !n
  %sum = stablehlo.add %i, %three : !n
  %start = stablehlo.clamp %zero, %sum, %three : !n
  %r = stablehlo.dynamic_slice %x, %start, sizes = [1] : (tensor<4xi32>, !n) -> tensor<1xi32>
  return %r : tensor<1xi32>
}

// On the last trip the product is 3000000000, which is negative, and so the start is 0.
// RUN: kiln run %s -q --function=hashed --input=7xi32=10,11,12,13,14,15,16 --expected_output=1xi32=10
func.func @hashed(%x: tensor<7xi32>) -> tensor<1xi32> {
  %zero = stablehlo.constant dense<0> : !n
  %one = stablehlo.constant dense<1> : !n
  %trips = stablehlo.constant dense<3001> : !n
  %seven = stablehlo.constant dense<7> : !n
  %factor = stablehlo.constant dense<1000000> : !n
  %none = stablehlo.constant dense<0> : tensor<1xi32>
  %r:2 = stablehlo.while(%i = %zero, %last = %none) : !n, tensor<1xi32>
  cond {
    %more = stablehlo.compare LT, %i, %trips : (!n, !n) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %product = stablehlo.multiply %i, %factor : !n
    %start = stablehlo.remainder %product, %seven : !n
    %y = stablehlo.dynamic_slice %x, %start, sizes = [1] : (tensor<7xi32>, !n) -> tensor<1xi32>
    %next = stablehlo.add %i, %one : !n
    stablehlo.return %next, %y : !n, tensor<1xi32>
  }
  return %r#1 : tensor<1xi32>
}

// RUN: kiln run %s -q --function=bound --input=i64=-4294967291 --expected_output=i32=5
func.func @bound(%wide: tensor<i64>) -> !n {
  %zero = stablehlo.constant dense<0> : !n
  %one = stablehlo.constant dense<1> : !n
  %end = stablehlo.convert %wide : (tensor<i64>) -> !n
  %r = stablehlo.while(%i = %zero) : !n
  cond {
    %more = stablehlo.compare LT, %i, %end : (!n, !n) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %next = stablehlo.add %i, %one : !n
    stablehlo.return %next : !n
  }
  return %r : !n
}
