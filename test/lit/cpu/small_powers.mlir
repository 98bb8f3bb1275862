// A constant whole exponent needs no library call, and gives the bits that the call gives.
// RUN: kiln opt %s --function=constants --emit=llvm | not grep '@pow'
// RUN: kiln run %s --function=constants --input=12xf32=0,-0,inf,-inf,nan,1,-1.7,3e38,-1e-20,1e-44,1.0000001,77.3 --check --check-with=ref --atol=0 --rtol=0
// RUN: kiln opt %s --function=fraction --emit=llvm | grep '@pow'

!t = tensor<12xf32>

func.func @constants(%x: !t) -> (!t, !t, !t, !t, !t) {
  %zero = arith.constant dense<0.0> : !t
  %two = arith.constant dense<2.0> : !t
  %minus_three = arith.constant dense<-3.0> : !t
  %many = arith.constant dense<63.0> : !t
  %five = arith.constant dense<5> : tensor<12xi32>
  %a = math.powf %x, %zero : !t
  %b = math.powf %x, %two : !t
  %c = math.powf %x, %minus_three : !t
  %d = math.powf %x, %many : !t
  %e = math.fpowi %x, %five : !t, tensor<12xi32>
  return %a, %b, %c, %d, %e : !t, !t, !t, !t, !t
}

func.func @fraction(%x: !t) -> !t {
  %exponent = arith.constant dense<2.5> : !t
  %r = math.powf %x, %exponent : !t
  return %r : !t
}
