// Ops and cases that exporters seldom write.
// RUN: kiln test %s -s none --target=ref | FileCheck %s
// CHECK: 5 passed, 0 failed

!n = tensor<i32>
!v = tensor<3xi32>

func.func @shapes() {
  %v = util.unfoldable_constant dense<[1, 2, 3]> : !v
  %two = util.unfoldable_constant dense<2> : !n
  %0 = stablehlo.broadcast %v, sizes = [2] : (!v) -> tensor<2x3xi32>
  check.expect_eq_const(%0, dense<[[1, 2, 3], [1, 2, 3]]> : tensor<2x3xi32>) : tensor<2x3xi32>
  %1 = stablehlo.set_dimension_size %v, %two, dim = 0 : (!v, !n) -> tensor<2xi32>
  check.expect_eq_const(%1, dense<[1, 2]> : tensor<2xi32>) : tensor<2xi32>
  %2 = stablehlo.custom_call @AllocateBuffer() : () -> !v
  %3 = stablehlo.dynamic_update_slice %2, %v, %two : (!v, !v, !n) -> !v
  check.expect_eq_const(%3, dense<[1, 2, 3]> : !v) : !v
  %4 = stablehlo.iota dim = 0 : tensor<2xbf16>
  check.expect_eq_const(%4, dense<[0.0, 1.0]> : tensor<2xbf16>) : tensor<2xbf16>
  return
}

func.func @narrow_floats_and_constant_shifts() {
  %x = util.unfoldable_constant dense<[0.0, -100.0]> : tensor<2xf16>
  %0 = stablehlo.logistic %x : tensor<2xf16>
  check.expect_eq_const(%0, dense<[0.5, 0.0]> : tensor<2xf16>) : tensor<2xf16>
  %1 = stablehlo.imag %x : tensor<2xf16>
  check.expect_eq_const(%1, dense<0.0> : tensor<2xf16>) : tensor<2xf16>
  %v = util.unfoldable_constant dense<[1, 2, 3]> : !v
  %four = stablehlo.constant dense<4> : !v
  %2 = stablehlo.shift_left %v, %four : !v
  check.expect_eq_const(%2, dense<[16, 32, 48]> : !v) : !v
  return
}

func.func @a_constant_index_out_of_range_takes_the_last_branch() {
  %index = stablehlo.constant dense<-1> : !n
  %seven = stablehlo.constant dense<7> : !n
  %0 = "stablehlo.case"(%index) ({ stablehlo.return %index : !n }, { stablehlo.return %seven : !n }) : (!n) -> !n
  check.expect_eq_const(%0, dense<7> : !n) : !n
  return
}

func.func @source_ops_inside_other_regions() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %v = util.unfoldable_constant dense<[1, 2, 3]> : !v
  %0 = scf.for %i = %c0 to %c3 step %c1 iter_args(%x = %v) -> !v {
    %sum = stablehlo.add %x, %x : !v
    scf.yield %sum : !v
  }
  check.expect_eq_const(%0, dense<[8, 16, 24]> : !v) : !v
  return
}

// The size is `n >= 0 ? max(2 * n - 3, 1) : 0`, which is 3.
func.func @computed_size() {
  %v = flow.tensor.dynamic_constant dense<[1, 2, 3]> : !v -> tensor<?xi32>
  %zero = stablehlo.constant dense<0> : !n
  %one = stablehlo.constant dense<1> : !n
  %two = stablehlo.constant dense<2> : !n
  %three = stablehlo.constant dense<3> : !n
  %n = stablehlo.get_dimension_size %v, dim = 0 : (tensor<?xi32>) -> !n
  %twice = stablehlo.multiply %two, %n : !n
  %less = stablehlo.subtract %twice, %three : !n
  %some = stablehlo.maximum %less, %one : !n
  %holds = stablehlo.compare GE, %n, %zero : (!n, !n) -> tensor<i1>
  %size = stablehlo.select %holds, %some, %zero : tensor<i1>, !n
  %shape = stablehlo.reshape %size : (!n) -> tensor<1xi32>
  %0 = stablehlo.dynamic_iota %shape, dim = 0 : (tensor<1xi32>) -> tensor<?xi32>
  %1 = tensor.cast %0 : tensor<?xi32> to !v
  check.expect_eq_const(%1, dense<[0, 1, 2]> : !v) : !v
  return
}
