// Extents of 1 and 0, unusual types, and signs of zero.
// DEFINE: %{run} = kiln run %s -q -s none

!row = !torch.vtensor<[2],f32>

// RUN: %{run} --function=reduce_an_inserted_dimension --input=2xf32=3,-4 --expected_output=2xf32=9,16
func.func @reduce_an_inserted_dimension(%x: !row) -> !row {
  %0 = torch.operator "onnx.Unsqueeze"(%x) {torch.onnx.axes = [1]} : (!row) -> !torch.vtensor<[2,1],f32>
  %1 = torch.operator "onnx.ReduceSumSquare"(%0) {torch.onnx.axes = [1], torch.onnx.keepdims = 0}
      : (!torch.vtensor<[2,1],f32>) -> !row
  return %1 : !row
}

// RUN: %{run} --function=reshape_a_scalar --input=f32=3 --input=2xi64=1,-1 --expected_output=1x1xf32=3
func.func @reshape_a_scalar(%x: !torch.vtensor<[],f32>, %shape: !torch.vtensor<[2],si64>) -> !torch.vtensor<[?,?],f32> {
  %0 = torch.operator "onnx.Reshape"(%x, %shape)
      : (!torch.vtensor<[],f32>, !torch.vtensor<[2],si64>) -> !torch.vtensor<[?,?],f32>
  return %0 : !torch.vtensor<[?,?],f32>
}

// RUN: %{run} --function=unsigned_depth --input=i64=500 --input=i8=-56 --input=2xf32=7,8 --expected_output=200xf32=7
func.func @unsigned_depth(%i: !torch.vtensor<[],si64>, %depth: !torch.vtensor<[],ui8>, %values: !row)
    -> !torch.vtensor<[?],f32> {
  %0 = torch.operator "onnx.OneHot"(%i, %depth, %values)
      : (!torch.vtensor<[],si64>, !torch.vtensor<[],ui8>, !row) -> !torch.vtensor<[?],f32>
  return %0 : !torch.vtensor<[?],f32>
}

// RUN: %{run} --function=zero_modulus_has_the_divisors_sign --input=2xf32=-4,4 --input=2xf32=2,-2 \
// RUN:   --expected_output=2xf32=inf,-inf
func.func @zero_modulus_has_the_divisors_sign(%x: !row, %y: !row) -> !row {
  %0 = torch.operator "onnx.Mod"(%x, %y) : (!row, !row) -> !row
  %1 = torch.operator "onnx.Reciprocal"(%0) : (!row) -> !row
  return %1 : !row
}

// RUN: %{run} --function=empty_sequence_ends_in_zeros --input=1x2x1xf32=0 --input=1x1x1xf32=1 --input=2xi32=0,1 \
// RUN:   --input=1x2x1xf32=50 --expected_output=1x2x1xf32=0,1
!state = !torch.vtensor<[1,2,1],f32>
!weight = !torch.vtensor<[1,1,1],f32>
func.func @empty_sequence_ends_in_zeros(%x: !state, %w: !weight, %lengths: !torch.vtensor<[2],si32>, %h: !state) -> !state {
  %none = torch.constant.none
  %0:2 = torch.operator "onnx.RNN"(%x, %w, %w, %none, %lengths, %h)
      : (!state, !weight, !weight, !torch.none, !torch.vtensor<[2],si32>, !state) -> (!torch.none, !state)
  return %0#1 : !state
}

// The spectra are those of 1, 2, 3, 5 and of 1, 2, 4.
// RUN: %{run} --function=inverse_real_transform --input=1x3x2xf32=11,0,-2,3,-3,0 --input=1x2x2xf32=7,0,-2,1.7320508 \
// RUN:   --input=i64=3 --expected_output=1x4x1xf32=1,2,3,5 --expected_output=1x3x1xf32=1,2,4
!signal = !torch.vtensor<[1,?,?],f32>
func.func @inverse_real_transform(%even: !signal, %odd: !signal, %length: !torch.vtensor<[],si64>) -> (!signal, !signal)
    attributes {torch.onnx_meta.opset_version = 20 : si64} {
  %0 = torch.operator "onnx.DFT"(%even) {torch.onnx.inverse = 1, torch.onnx.onesided = 1} : (!signal) -> !signal
  %1 = torch.operator "onnx.DFT"(%odd, %length) {torch.onnx.inverse = 1, torch.onnx.onesided = 1}
      : (!signal, !torch.vtensor<[],si64>) -> !signal
  return %0, %1 : !signal, !signal
}
