// Wrong counts, attribute types and regions, which all front ends report alike.
// RUN: refuses-each %s | FileCheck %s

!f = tensor<f32>
!v = tensor<2xf32>
!m = tensor<2x2xf32>
!pair = tensor<2xi64>
!image = tensor<1x1x1x1xf32>
!cube = tensor<1x1x1xf32>

func.func @main(%f: !f, %v: !v, %m: !m, %pair: !pair, %list: tensor<?xi64>, %long: tensor<17xi64>, %x: f32,
    %image: !image, %cube: !cube, %state: tensor<2xui64>) attributes {torch.onnx_meta.opset_version = 21} {
  %none = torch.constant.none
  %open = arith.constant dense<-1> : !pair
  // CHECK: error: 'stablehlo.add' takes 2 operands, not 1
  "stablehlo.add"(%f) : (!f) -> !f
  // CHECK: error: 'onnx.Clip' takes at most 3 operands, not 4
  torch.operator "onnx.Clip"(%f, %f, %f, %f) : (!f, !f, !f, !f) -> !f
  // CHECK: error: 'stablehlo.abs' needs a tensor as operand 0
  "stablehlo.abs"(%x) : (f32) -> !f
  // CHECK: error: 'onnx.Einsum' needs a tensor as operand 1
  torch.operator "onnx.Einsum"(%v, %none) {torch.onnx.equation = "i,i"} : (!v, !torch.none) -> !f
  // CHECK: error: 'onnx.Softmax' needs an integer as its attribute 'axis'
  torch.operator "onnx.Softmax"(%v) {torch.onnx.axis = 0.5} : (!v) -> !v
  // CHECK: error: 'onnx.Elu' needs a number as its attribute 'alpha'
  torch.operator "onnx.Elu"(%v) {torch.onnx.alpha = "1"} : (!v) -> !v
  // CHECK: error: 'onnx.Einsum' needs a string as its attribute 'equation'
  torch.operator "onnx.Einsum"(%v) {torch.onnx.equation = 1} : (!v) -> !v
  // CHECK: error: 'onnx.Constant' needs a dense tensor of numbers as its attribute 'value'
  torch.operator "onnx.Constant"() {torch.onnx.value = 1} : () -> !f
  // CHECK: error: 'onnx.Constant' needs a list of floats as 'value_floats'
  torch.operator "onnx.Constant"() {torch.onnx.value_floats = [1]} : () -> !f
  // CHECK: error: 'onnx.Transpose' needs a list of integers as its attribute 'perm'
  torch.operator "onnx.Transpose"(%m) {torch.onnx.perm = [1, 0.0]} : (!m) -> !m
  // CHECK: error: 'onnx.Transpose' names dimension 1 twice
  torch.operator "onnx.Transpose"(%m) {torch.onnx.perm = [1, -1]} : (!m) -> !m
  // CHECK: error: 'onnx.Squeeze' needs a short list of integers whose length is static
  torch.operator "onnx.Squeeze"(%m, %list) : (!m, tensor<?xi64>) -> !f
  // CHECK: error: 'onnx.ReduceSum' has 2 axes, but a rank of 1
  torch.operator "onnx.ReduceSum"(%v, %pair) : (!v, !pair) -> !f
  // CHECK: error: 'onnx.Reshape' has more than one size of -1
  torch.operator "onnx.Reshape"(%m, %open) : (!m, !pair) -> !m
  // CHECK: error: 'onnx.Reshape' makes a tensor of too high a rank
  torch.operator "onnx.Reshape"(%m, %long) : (!m, tensor<17xi64>) -> !f
  // CHECK: error: 'onnx.Split' has 1 results, not 2
  torch.operator "onnx.Split"(%v) {torch.onnx.num_outputs = 2} : (!v) -> !v
  // CHECK: error: 'onnx.DepthToSpace' cannot have a block size of 0
  torch.operator "onnx.DepthToSpace"(%image) {torch.onnx.blocksize = 0} : (!image) -> !image
  // CHECK: error: 'onnx.QuantizeLinear' has a negative block size
  torch.operator "onnx.QuantizeLinear"(%m, %m) {torch.onnx.block_size = -1} : (!m, !m) -> tensor<2x2xi8>
  // CHECK: error: 'onnx.QuantizeLinear' gives integers, not f32
  torch.operator "onnx.QuantizeLinear"(%m, %f) : (!m, !f) -> !m
  // CHECK: error: 'onnx.RNN' needs the name of an activation as entry 0
  torch.operator "onnx.RNN"(%cube, %cube, %cube) {torch.onnx.activations = ["Gelu"]} : (!cube, !cube, !cube) -> !image
  // CHECK: error: 'onnx.Einsum' has the equation {{.+}}, which needs more than 16 dimensions
  torch.operator "onnx.Einsum"(%image, %image, %image, %image, %v) {torch.onnx.equation = "abcd,efgh,ijkl,mnop,q->"} : (!image, !image, !image, !image, !v) -> !f
  // CHECK: error: 'stablehlo.iota' needs a 'iota_dimension' that is not negative
  stablehlo.iota dim = -1 : !v
  // CHECK: error: 'stablehlo.get_dimension_size' gives 1 integers, which are no tensor<2xi64>
  stablehlo.get_dimension_size %v, dim = 0 : (!v) -> !pair
  // CHECK: error: 'chlo.broadcast_add' needs 1 numbers in 'broadcast_dimensions'
  chlo.broadcast_add %m, %v {broadcast_dimensions = array<i64: 0, 1>} : (!m, !v) -> !m
  // CHECK: error: 'stablehlo.constant' needs a value such as
  stablehlo.constant 1.0 : f32
  // CHECK: error: 'stablehlo.reduce' needs a tensor of one element, not tensor<2xf32>
  "stablehlo.reduce"(%v, %v) ({ ^b(%p: !f, %q: !f): stablehlo.return %p : !f }) {dimensions = [0]} : (!v, !v) -> !f
  // CHECK: error: 'stablehlo.map' cannot have that type as argument 0 of region 0
  "stablehlo.map"(%v) ({ ^b(%p: f32): stablehlo.return %f : !f }) {dimensions = [0]} : (!v) -> !v
  // CHECK: error: region 0 of 'stablehlo.map' must end by returning its results
  "stablehlo.map"(%v) ({ ^b(%p: !f): %q = stablehlo.abs %p : !f }) {dimensions = [0]} : (!v) -> !v
  // CHECK: error: 'stablehlo.map' is supported only with a region that works on single elements
  "stablehlo.map"(%v) ({ ^b(%p: !f): %q = stablehlo.optimization_barrier %p : !f stablehlo.return %q : !f }) {dimensions = [0]} : (!v) -> !v
  // CHECK: error: 'stablehlo.custom_call @stablehlo.dynamic_rng_bit_generator' with THREE_FRY is supported only where
  %r:2 = stablehlo.custom_call @stablehlo.dynamic_rng_bit_generator(%state, %pair) {rng_algorithm = "THREE_FRY"} : (tensor<2xui64>, !pair) -> (tensor<2xui64>, tensor<?x?xui32>)
  // CHECK: error: 'iree_linalg_ext.sort' needs a tensor as operand 0
  iree_linalg_ext.sort dimension(0) outs(%x : f32) { ^b(%p: f32, %q: f32): iree_linalg_ext.yield %p : f32 } -> !v
  // CHECK: error: 'iree_linalg_ext.attention' needs an indexing map for operand 0
  iree_linalg_ext.attention ins(%m, %m, %m, %x : !m, !m, !m, f32) outs(%m : !m) { ^b(%p: f32): iree_linalg_ext.yield %p : f32 } -> !m
  // CHECK: error: 'iree_linalg_ext.scan' is supported only as an inclusive sum or product
  %r:2 = iree_linalg_ext.scan dimension(0) inclusive(true) ins(%v : !v) outs(%v, %f : !v, !f) { ^b(%p: f32, %q: f32): %s = arith.addf %p, %q : f32 iree_linalg_ext.yield %p : f32 } -> !v, !f
  return
}
