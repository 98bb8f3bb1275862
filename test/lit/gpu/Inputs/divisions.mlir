func.func @by_any(%x: tensor<5xi32>) -> tensor<5xi32> {
  %y = arith.muli %x, %x : tensor<5xi32>
  %z = arith.divui %x, %y : tensor<5xi32>
  return %z : tensor<5xi32>
}

func.func @by_odd(%x: tensor<5xi32>) -> tensor<5xi32> {
  %empty = tensor.empty() : tensor<5xi32>
  %z = linalg.map ins(%x : tensor<5xi32>) outs(%empty : tensor<5xi32>) (%a: i32, %o: i32) {
    %one = arith.constant 1 : i32
    %odd = arith.ori %a, %one : i32
    %quotient = arith.divui %a, %odd : i32
    linalg.yield %quotient : i32
  }
  return %z : tensor<5xi32>
}
