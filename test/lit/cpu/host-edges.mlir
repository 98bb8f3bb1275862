// Rare forms in the host function of a partitioned program.
// RUN: %same %s --function=one_arm --input=3xf32=1,2,3 --input=1
// RUN: %same %s --function=one_arm --input=3xf32=1,2,3 --input=0
// RUN: %same %s --function=remainder --input=-7 --input=3
// RUN: exits 2 kiln run %s --function=remainder --input=7 --input=0 | FileCheck %s
// RUN: %same %s --function=no_elements

func.func @one_arm(%x: tensor<3xf32>, %c: i1) -> tensor<3xf32> {
  %y = arith.negf %x : tensor<3xf32>
  scf.if %c {
    check.expect_eq(%y, %y) : tensor<3xf32>
  }
  %z = arith.addf %x, %x : tensor<3xf32>
  return %z : tensor<3xf32>
}

func.func @remainder(%a: index, %b: index) -> index {
  // CHECK: host-edges.mlir:[[#@LINE+1]]:{{[0-9]+}}: error: a divisor of affine.apply is 0
  %r = affine.apply affine_map<(a)[b] -> (a mod b)>(%a)[%b]
  return %r : index
}

func.func @no_elements() -> tensor<0x2xf32> {
  %t = arith.constant dense<1.0> : tensor<0x2xf32>
  return %t : tensor<0x2xf32>
}
