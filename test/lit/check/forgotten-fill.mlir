// A program that adds to undefined elements is told so, and neither kiln nor a step is blamed.
// The padding makes the two runs differ even where their memory happens to be equal.
// RUN: exits 1 kiln run %s --check -q -e 'func:find("linalg.reduce"):pad({ 4 }, { value = 12345, unchecked = true })' \
// RUN:   | FileCheck %s --implicit-check-not='bug in kiln'
func.func @sum(%x: tensor<3xi32>) -> tensor<i32> {
  %empty = tensor.empty() : tensor<i32>
  // CHECK: :[[@LINE+1]]:10: note: this linalg.reduce reads a tensor.empty, whose elements are undefined
  %sum = linalg.reduce { arith.addi } ins(%x : tensor<3xi32>) outs(%empty : tensor<i32>) dimensions = [0]
  return %sum : tensor<i32>
}
