// The less usual attributes and operand types. The expected values are ONNX Runtime's, or where it
// lacks the case, those of ONNX's reference evaluator.
// RUN: kiln test %s -s none --target=ref --atol=1e-3 | FileCheck %s
// CHECK: 8 passed, 0 failed

func.func @elementwise() attributes {torch.onnx_meta.opset_version = 26 : si64} {
  %x = arith.constant dense<[-1.5, 1.0, 0.0]> : tensor<3xf32>
  %n = arith.constant dense<[-3, 1, 4]> : tensor<3xi32>
  %three = arith.constant dense<3.0> : tensor<f32>
  %half = arith.constant dense<0.5> : tensor<f32>
  %two = arith.constant dense<2> : tensor<i64>
  %0 = torch.operator "onnx.Pow"(%x, %three) : (tensor<3xf32>, tensor<f32>) -> tensor<3xf32>
  check.expect_almost_eq_const(%0, dense<[-3.375, 1.0, 0.0]> : tensor<3xf32>) : tensor<3xf32>
  %1 = torch.operator "onnx.Pow"(%x, %two) : (tensor<3xf32>, tensor<i64>) -> tensor<3xf32>
  check.expect_almost_eq_const(%1, dense<[2.25, 1.0, 0.0]> : tensor<3xf32>) : tensor<3xf32>
  %2 = torch.operator "onnx.Pow"(%n, %three) : (tensor<3xi32>, tensor<f32>) -> tensor<3xi32>
  check.expect_eq_const(%2, dense<[-27, 1, 64]> : tensor<3xi32>) : tensor<3xi32>
  %3 = torch.operator "onnx.Shrink"(%n) {torch.onnx.lambd = 1.5, torch.onnx.bias = 1.0}
      : (tensor<3xi32>) -> tensor<3xi32>
  check.expect_eq_const(%3, dense<[-2, 0, 3]> : tensor<3xi32>) : tensor<3xi32>
  %4 = torch.operator "onnx.BitCast"(%x) {torch.onnx.to = 6} : (tensor<3xf32>) -> tensor<3xi32>
  check.expect_eq_const(%4, dense<[-1077936128, 1065353216, 0]> : tensor<3xi32>) : tensor<3xi32>
  %5 = torch.operator "onnx.Cast"(%x) {torch.onnx.to = 6} : (tensor<3xf32>) -> tensor<3xi32>
  check.expect_eq_const(%5, dense<[-1, 1, 0]> : tensor<3xi32>) : tensor<3xi32>
  %6 = torch.operator "onnx.Identity"(%x) : (tensor<3xf32>) -> tensor<3xf32>
  check.expect_almost_eq_const(%6, dense<[-1.5, 1.0, 0.0]> : tensor<3xf32>) : tensor<3xf32>
  %7 = torch.operator "onnx.Dropout"(%x) : (tensor<3xf32>) -> tensor<3xf32>
  check.expect_almost_eq_const(%7, dense<[-1.5, 1.0, 0.0]> : tensor<3xf32>) : tensor<3xf32>
  %8 = torch.operator "onnx.ReduceL2"(%n) : (tensor<3xi32>) -> tensor<1xi32>
  check.expect_eq_const(%8, dense<[5]> : tensor<1xi32>) : tensor<1xi32>
  %9 = torch.operator "onnx.LpNormalization"(%x) : (tensor<3xf32>) -> tensor<3xf32>
  check.expect_almost_eq_const(%9, dense<[-0.83205, 0.5547, 0.0]> : tensor<3xf32>) : tensor<3xf32>
  return
}

func.func @shapes() attributes {torch.onnx_meta.opset_version = 21 : si64} {
  %x = arith.constant dense<[[[-1.5, 1.0]], [[0.0, -1.0]]]> : tensor<2x1x2xf32>
  %n = arith.constant dense<[0, 1, 2, 3, 4, 5]> : tensor<6xi64>
  %zero = arith.constant dense<0> : tensor<i64>
  %last = arith.constant dense<[-1]> : tensor<1xi64>
  %least = arith.constant dense<[-9223372036854775808]> : tensor<1xi64>
  %axis = arith.constant dense<[0]> : tensor<1xi64>
  %pads = arith.constant dense<[1, 0]> : tensor<2xi64>
  %depth = arith.constant dense<2.0> : tensor<f32>
  %values = arith.constant dense<[0.0, 1.0]> : tensor<2xf32>
  %i = arith.constant dense<[1, -2]> : tensor<2xi64>
  %0 = torch.operator "onnx.Squeeze"(%x) : (tensor<2x1x2xf32>) -> tensor<2x2xf32>
  check.expect_almost_eq_const(%0, dense<[[-1.5, 1.0], [0.0, -1.0]]> : tensor<2x2xf32>) : tensor<2x2xf32>
  %1 = torch.operator "onnx.Flatten"(%x) {torch.onnx.axis = 3} : (tensor<2x1x2xf32>) -> tensor<4x1xf32>
  check.expect_almost_eq_const(%1, dense<[[-1.5], [1.0], [0.0], [-1.0]]> : tensor<4x1xf32>) : tensor<4x1xf32>
  %2 = torch.operator "onnx.Shape"(%x) {torch.onnx.start = -2} : (tensor<2x1x2xf32>) -> tensor<2xi64>
  check.expect_eq_const(%2, dense<[1, 2]> : tensor<2xi64>) : tensor<2xi64>
  %3 = torch.operator "onnx.Slice"(%n, %last, %least, %axis, %last)
      : (tensor<6xi64>, tensor<1xi64>, tensor<1xi64>, tensor<1xi64>, tensor<1xi64>) -> tensor<6xi64>
  check.expect_eq_const(%3, dense<[5, 4, 3, 2, 1, 0]> : tensor<6xi64>) : tensor<6xi64>
  %4 = torch.operator "onnx.Pad"(%n, %pads) : (tensor<6xi64>, tensor<2xi64>) -> tensor<7xi64>
  check.expect_eq_const(%4, dense<[0, 0, 1, 2, 3, 4, 5]> : tensor<7xi64>) : tensor<7xi64>
  %5 = torch.operator "onnx.CumSum"(%n, %zero) : (tensor<6xi64>, tensor<i64>) -> tensor<6xi64>
  check.expect_eq_const(%5, dense<[0, 1, 3, 6, 10, 15]> : tensor<6xi64>) : tensor<6xi64>
  %6 = torch.operator "onnx.OneHot"(%i, %depth, %values)
      : (tensor<2xi64>, tensor<f32>, tensor<2xf32>) -> tensor<2x2xf32>
  check.expect_almost_eq_const(%6, dense<[[0.0, 1.0], [1.0, 0.0]]> : tensor<2x2xf32>) : tensor<2x2xf32>
  return
}

// Only the last is a slice.
func.func @constant_indices() attributes {torch.onnx_meta.opset_version = 21 : si64} {
  %n = arith.constant dense<[10, 11, 12, 13, 14]> : tensor<5xi64>
  %uneven = arith.constant dense<[0, 1, 3]> : tensor<3xi64>
  %falling = arith.constant dense<[4, 2, 0]> : tensor<3xi64>
  %crossing = arith.constant dense<[-1, 0, 1]> : tensor<3xi64>
  %behind = arith.constant dense<[-4, -2]> : tensor<2xi64>
  %0 = torch.operator "onnx.Gather"(%n, %uneven) : (tensor<5xi64>, tensor<3xi64>) -> tensor<3xi64>
  check.expect_eq_const(%0, dense<[10, 11, 13]> : tensor<3xi64>) : tensor<3xi64>
  %1 = torch.operator "onnx.Gather"(%n, %falling) : (tensor<5xi64>, tensor<3xi64>) -> tensor<3xi64>
  check.expect_eq_const(%1, dense<[14, 12, 10]> : tensor<3xi64>) : tensor<3xi64>
  %2 = torch.operator "onnx.Gather"(%n, %crossing) : (tensor<5xi64>, tensor<3xi64>) -> tensor<3xi64>
  check.expect_eq_const(%2, dense<[14, 10, 11]> : tensor<3xi64>) : tensor<3xi64>
  %3 = torch.operator "onnx.Gather"(%n, %behind) : (tensor<5xi64>, tensor<2xi64>) -> tensor<2xi64>
  check.expect_eq_const(%3, dense<[11, 13]> : tensor<2xi64>) : tensor<2xi64>
  return
}

func.func @images() attributes {torch.onnx_meta.opset_version = 21 : si64} {
  %none = torch.constant.none
  %x = arith.constant dense<[[[-1.5, 1.0, 0.0, -1.0]]]> : tensor<1x1x4xf32>
  %w = arith.constant dense<[[[-1.5, 1.0, 0.0]]]> : tensor<1x1x3xf32>
  %scales = arith.constant dense<[1.0, 1.0, 1.75]> : tensor<3xf32>
  %0 = torch.operator "onnx.ConvTranspose"(%x, %w) {torch.onnx.auto_pad = "SAME_UPPER", torch.onnx.strides = [2]}
      : (tensor<1x1x4xf32>, tensor<1x1x3xf32>) -> tensor<1x1x8xf32>
  check.expect_almost_eq_const(%0, dense<[[[2.25, -1.5, -1.5, 1.0, 0.0, 0.0, 1.5, -1.0]]]> : tensor<1x1x8xf32>) : tensor<1x1x8xf32>
  %1 = torch.operator "onnx.AveragePool"(%x) {torch.onnx.kernel_shape = [2]}
      : (tensor<1x1x4xf32>) -> tensor<1x1x3xf32>
  check.expect_almost_eq_const(%1, dense<[[[-0.25, 0.5, -0.5]]]> : tensor<1x1x3xf32>) : tensor<1x1x3xf32>
  %2 = torch.operator "onnx.LpPool"(%x) {torch.onnx.kernel_shape = [2], torch.onnx.p = 1}
      : (tensor<1x1x4xf32>) -> tensor<1x1x3xf32>
  check.expect_almost_eq_const(%2, dense<[[[2.5, 1.0, 1.0]]]> : tensor<1x1x3xf32>) : tensor<1x1x3xf32>
  %3 = torch.operator "onnx.Resize"(%x, %none, %scales)
      : (tensor<1x1x4xf32>, !torch.none, tensor<3xf32>) -> tensor<1x1x7xf32>
  check.expect_almost_eq_const(%3, dense<[[[-1.5, -1.5, 1.0, 1.0, 0.0, -1.0, -1.0]]]> : tensor<1x1x7xf32>) : tensor<1x1x7xf32>
  return
}

func.func @old_opset() attributes {torch.onnx_meta.opset_version = 10 : si64} {
  %x = arith.constant dense<[[-1.5, 1.0, 0.0, -1.0]]> : tensor<1x4xf32>
  %scales = arith.constant dense<[1.0, 1.5]> : tensor<2xf32>
  %0 = torch.operator "onnx.Resize"(%x, %scales) : (tensor<1x4xf32>, tensor<2xf32>) -> tensor<1x6xf32>
  check.expect_almost_eq_const(%0, dense<[[-1.5, -1.5, 1.0, 0.0, 0.0, -1.0]]> : tensor<1x6xf32>) : tensor<1x6xf32>
  return
}

func.func @matrices() attributes {torch.onnx_meta.opset_version = 21 : si64} {
  %m = arith.constant dense<[[-1.5, 1.0], [0.0, -1.0]]> : tensor<2x2xf32>
  %n = arith.constant dense<[[1, 2], [3, 4]]> : tensor<2x2xi32>
  %targets = arith.constant dense<[1, 0]> : tensor<2xi64>
  %0 = torch.operator "onnx.Gemm"(%m, %m) : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  check.expect_almost_eq_const(%0, dense<[[2.25, -2.5], [0.0, 1.0]]> : tensor<2x2xf32>) : tensor<2x2xf32>
  %1 = torch.operator "onnx.Gemm"(%m, %m) {torch.onnx.alpha = 2.0}
      : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  check.expect_almost_eq_const(%1, dense<[[4.5, -5.0], [0.0, 2.0]]> : tensor<2x2xf32>) : tensor<2x2xf32>
  %2 = torch.operator "onnx.Gemm"(%n, %n, %n) {torch.onnx.alpha = 2.0, torch.onnx.beta = -1.0}
      : (tensor<2x2xi32>, tensor<2x2xi32>, tensor<2x2xi32>) -> tensor<2x2xi32>
  check.expect_eq_const(%2, dense<[[13, 18], [27, 40]]> : tensor<2x2xi32>) : tensor<2x2xi32>
  %3 = torch.operator "onnx.NegativeLogLikelihoodLoss"(%m, %targets) : (tensor<2x2xf32>, tensor<2xi64>) -> tensor<f32>
  check.expect_almost_eq_const(%3, dense<-0.5> : tensor<f32>) : tensor<f32>
  %4 = torch.operator "onnx.NegativeLogLikelihoodLoss"(%m, %targets) {torch.onnx.reduction = "sum"}
      : (tensor<2x2xf32>, tensor<2xi64>) -> tensor<f32>
  check.expect_almost_eq_const(%4, dense<-1.0> : tensor<f32>) : tensor<f32>
  return
}

func.func @recurrent() attributes {torch.onnx_meta.opset_version = 21 : si64} {
  %x = arith.constant dense<[[[-1.5], [1.0]]]> : tensor<1x2x1xf32>
  %w = arith.constant dense<[[[-1.5], [1.0], [0.0], [-1.0]]]> : tensor<1x4x1xf32>
  %one = arith.constant dense<[[[-1.5]]]> : tensor<1x1x1xf32>
  %0 = torch.operator "onnx.LSTM"(%x, %w, %w) {torch.onnx.hidden_size = 1, torch.onnx.input_forget = 1}
      : (tensor<1x2x1xf32>, tensor<1x4x1xf32>, tensor<1x4x1xf32>) -> tensor<1x1x2x1xf32>
  check.expect_almost_eq_const(%0, dense<[[[[0.12304], [-0.10092]]]]> : tensor<1x1x2x1xf32>) : tensor<1x1x2x1xf32>
  %1 = torch.operator "onnx.RNN"(%x, %one, %one) {torch.onnx.hidden_size = 1, torch.onnx.layout = 1}
      : (tensor<1x2x1xf32>, tensor<1x1x1xf32>, tensor<1x1x1xf32>) -> tensor<1x2x1x1xf32>
  check.expect_almost_eq_const(%1, dense<[[[[0.97803]], [[-0.99472]]]]> : tensor<1x2x1x1xf32>) : tensor<1x2x1x1xf32>
  %2 = torch.operator "onnx.RNN"(%x, %one, %one) {torch.onnx.hidden_size = 1, torch.onnx.activations = ["Softsign"]}
      : (tensor<1x2x1xf32>, tensor<1x1x1xf32>, tensor<1x1x1xf32>) -> tensor<1x1x2x1xf32>
  check.expect_almost_eq_const(%2, dense<[[[[0.69231], [-0.6]]]]> : tensor<1x1x2x1xf32>) : tensor<1x1x2x1xf32>
  return
}

func.func @attention() attributes {torch.onnx_meta.opset_version = 25 : si64} {
  %none = torch.constant.none
  %q = arith.constant dense<[[[[-1.5, 1.0], [0.0, -1.0]]]]> : tensor<1x1x2x2xf32>
  %k = arith.constant dense<[[[[-1.5, 1.0], [0.0, -1.0], [1.5, 0.5]]]]> : tensor<1x1x3x2xf32>
  %mask = arith.constant dense<[[-1.5, 1.0, 0.0], [-1.0, 1.5, 0.5]]> : tensor<2x3xf32>
  %valid = arith.constant dense<[2]> : tensor<1xi64>
  %0 = torch.operator "onnx.Attention"(%q, %k, %k, %mask) {torch.onnx.is_causal = 1}
      : (tensor<1x1x2x2xf32>, tensor<1x1x3x2xf32>, tensor<1x1x3x2xf32>, tensor<2x3xf32>) -> tensor<1x1x2x2xf32>
  check.expect_almost_eq_const(%0, dense<[[[[-1.5, 1.0], [-0.029349, -0.96087]]]]> : tensor<1x1x2x2xf32>) : tensor<1x1x2x2xf32>
  %1 = torch.operator "onnx.Attention"(%q, %k, %k, %none, %none, %none, %valid) {torch.onnx.is_causal = 1}
      : (tensor<1x1x2x2xf32>, tensor<1x1x3x2xf32>, tensor<1x1x3x2xf32>, !torch.none, !torch.none, !torch.none, tensor<1xi64>) -> tensor<1x1x2x2xf32>
  check.expect_almost_eq_const(%1, dense<[[[[-1.5, 1.0], [-0.29336, -0.60886]]]]> : tensor<1x1x2x2xf32>) : tensor<1x1x2x2xf32>
  %2 = torch.operator "onnx.Attention"(%k, %k, %k) {torch.onnx.left_window_size = 1, torch.onnx.right_window_size = 0}
      : (tensor<1x1x3x2xf32>, tensor<1x1x3x2xf32>, tensor<1x1x3x2xf32>) -> tensor<1x1x3x2xf32>
  check.expect_almost_eq_const(%2, dense<[[[[-1.5, 1.0], [-0.29336, -0.60886], [1.3394, 0.33944]]]]> : tensor<1x1x3x2xf32>) : tensor<1x1x3x2xf32>
  return
}
