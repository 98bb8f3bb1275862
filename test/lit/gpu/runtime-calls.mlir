// Whole programs in the simulator: what the host reads of the device, and how kernels fail.
// DEFINE: %{sim} = -s %S/Inputs/unmapped.lua --target=cuda-sim
// DEFINE: %{run} = kiln run %s %{sim}

// The host decides on values that kernels make.
// RUN: %{run} --function=halve --input=3xi32=40,9,-3 | FileCheck %s --check-prefix=HALVE
// HALVE: 3xi32=1 0 -1
func.func @halve(%x: tensor<?xi32>) -> tensor<?xi32> {
  %c0 = arith.constant 0 : index
  %one = arith.constant 1 : i32
  %y = scf.while (%old = %x) : (tensor<?xi32>) -> tensor<?xi32> {
    %first = tensor.extract %old[%c0] : tensor<?xi32>
    %more = arith.cmpi sgt, %first, %one : i32
    scf.condition(%more) %old : tensor<?xi32>
  } do {
  ^bb0(%old: tensor<?xi32>):
    %new = linalg.map ins(%old : tensor<?xi32>) outs(%old : tensor<?xi32>) (%a: i32, %b: i32) {
      %half = arith.shrsi %a, %one : i32
      linalg.yield %half : i32
    }
    scf.yield %new : tensor<?xi32>
  }
  return %y : tensor<?xi32>
}

// A result may be an argument, another result, or what was computed once from constants.
// RUN: kiln bench %s %{sim} --function=shared --input=2xf32=1,2 --min-time=0 --json --profile \
// RUN:   --expected_output=2xf32=1,2 --expected_output=2xf32=4,6 --expected_output=2xf32=4,6 \
// RUN:   --expected_output=2xf32=3,4 | FileCheck %s --check-prefix=JSON
// JSON:     "target": "cuda-sim",
// JSON:     "cpu": "sm_80",
// JSON:     "device_ms": {{[0-9.]*[1-9]}}
// JSON:     "time_ms":
// RUN: kiln bench %s %{sim} --function=shared --min-time=0 | FileCheck %s --check-prefix=TEXT
// TEXT: @shared: median {{.*}} ms of it in simulating kernels; compiled in
func.func @shared(%x: tensor<2xf32>) -> (tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>) {
  %squares = arith.constant dense<[9.0, 16.0]> : tensor<2xf32>
  %roots = math.sqrt %squares : tensor<2xf32>
  %sum = arith.addf %x, %roots : tensor<2xf32>
  return %x, %sum, %sum, %roots : tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>
}

// RUN: %{run} --function=divide --input=0xi32=1 --input=0xi32=0 | FileCheck %s --check-prefix=EMPTY
// EMPTY: 0xi32=
// RUN: exits 2 %{run} --function=divide --input=3xi32=1 --input=3xi32=1,0,1 | FileCheck %s --check-prefix=ZERO
// RUN: exits 2 %{run} --function=divide --input=3xi32=1 --input=2xi32=1 | FileCheck %s --check-prefix=SIZES
// SIZES: runtime-calls.mlir:[[@LINE+3]]:{{.*}} error: {{.*}}{{3.*2|2.*3}}
// ZERO: runtime-calls.mlir:[[@LINE+2]]:{{.*}} error: division by zero in 'arith.divsi'
func.func @divide(%x: tensor<?xi32>, %y: tensor<?xi32>) -> tensor<?xi32> {
  %z = arith.divsi %x, %y : tensor<?xi32>
  return %z : tensor<?xi32>
}

// Checks read the device, in the host and in a dispatch.
// RUN: exits 1 kiln test %s %{sim} | FileCheck %s --check-prefix=TEST
// RUN: exits 1 kiln test %s -s none --target=cuda-sim | FileCheck %s --check-prefix=TEST
// TEST: PASS @right
// TEST: FAIL @wrong
// TEST: 1 passed, 1 failed
func.func @right() {
  %x = util.unfoldable_constant dense<[1.0, -2.0]> : tensor<2xf32>
  %y = arith.negf %x : tensor<2xf32>
  check.expect_eq_const(%y, dense<[-1.0, 2.0]> : tensor<2xf32>) : tensor<2xf32>
  return
}

func.func @wrong() {
  %x = util.unfoldable_constant dense<[1.0, -2.0]> : tensor<2xf32>
  %y = arith.negf %x : tensor<2xf32>
  check.expect_eq_const(%y, dense<[-1.0, -2.0]> : tensor<2xf32>) : tensor<2xf32>
  return
}
