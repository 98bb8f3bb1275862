// RUN: kiln opt %s -s none -o %t.mlir
// RUN: FileCheck %s --input-file=%t.mlir
// RUN: round-trips %t.mlir

!t = tensor<4x4xf32>
!b = tensor<2x4x4xf32>

// CHECK-LABEL: @matmuls
// CHECK-NEXT: linalg.matmul indexing_maps = [{{.*}}-> (d2, d0)>, {{.*}}-> (d2, d1)>, {{.*}}-> (d0, d1)>]
// CHECK-NEXT: linalg.matmul indexing_maps = [{{.*}}-> (d0, d2)>, {{.*}}-> (d1, d2)>, {{.*}}-> (d0, d1)>]
// CHECK-NEXT: linalg.batch_matmul indexing_maps = [{{.*}}-> (d0, d3, d1)>, {{.*}}-> (d0, d3, d2)>,
// CHECK-NEXT: linalg.batch_matmul indexing_maps = [{{.*}}-> (d0, d1, d3)>, {{.*}}-> (d0, d2, d3)>,
// CHECK-NEXT: linalg.matmul {cast = #linalg.type_fn<cast_unsigned>} ins
func.func @matmuls(%t: !t, %b: !b, %u: tensor<4x4xi8>) {
  %0 = linalg.matmul_transpose_a ins(%t, %t : !t, !t) outs(%t : !t) -> !t
  %1 = linalg.matmul_transpose_b ins(%t, %t : !t, !t) outs(%t : !t) -> !t
  %2 = linalg.batch_matmul_transpose_a ins(%b, %b : !b, !b) outs(%b : !b) -> !b
  %3 = linalg.batch_matmul_transpose_b ins(%b, %b : !b, !b) outs(%b : !b) -> !b
  %4 = linalg.matmul_unsigned ins(%u, %u : tensor<4x4xi8>, tensor<4x4xi8>) outs(%t : !t) -> !t
  return
}

// CHECK-LABEL: @elementwise
// CHECK-NEXT: linalg.elementwise kind=#linalg.elementwise_kind<exp> ins
// CHECK-NEXT: linalg.elementwise kind=#linalg.elementwise_kind<mul> indexing_maps = [{{.*}}-> ()>
// CHECK-NEXT: linalg.map {{.*}} (%in: f32, %out: f32)
func.func @elementwise(%t: !t, %s: f32) {
  %0 = linalg.elemwise_unary ins(%t : !t) outs(%t : !t) -> !t
  %1 = linalg.elemwise_binary {fun = #linalg.binary_fn<mul>} ins(%t, %s : !t, f32) outs(%t : !t) -> !t
  %2 = linalg.map ins(%t : !t) outs(%t : !t) (%x: f32) {
    linalg.yield %x : f32
  }
  return
}

// CHECK-LABEL: @casts_need_a_generic
// CHECK-NEXT: linalg.generic
// CHECK:        arith.uitofp
// CHECK-NEXT:   math.log
// CHECK:      linalg.generic
// CHECK:        arith.truncf
func.func @casts_need_a_generic(%t: !t, %u: tensor<4x4xi8>, %d: f64) {
  %0 = linalg.elemwise_unary {fun = #linalg.unary_fn<log>, cast = #linalg.type_fn<cast_unsigned>}
      ins(%u : tensor<4x4xi8>) outs(%t : !t) -> !t
  %1 = linalg.fill ins(%d : f64) outs(%t : !t) -> !t
  return
}

// CHECK-LABEL: @window_iterator
// CHECK-NEXT: iterator_types = ["reduction"]
func.func @window_iterator(%v: tensor<4xf32>, %z: tensor<f32>) {
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> ()>],
                       iterator_types = ["window"]} ins(%v : tensor<4xf32>) outs(%z : tensor<f32>) {
  ^bb0(%x: f32, %a: f32):
    linalg.yield %x : f32
  } -> tensor<f32>
  return
}

// CHECK-LABEL: @expand_without_output_shape
// CHECK-NEXT: output_shape [4, 2, 2]
// CHECK:      %[[ROWS:.+]] = tensor.dim %arg1, %c0
// CHECK-NEXT: %[[THIRD:.+]] = affine.apply affine_map<()[s0] -> (s0 floordiv 3)>()[%[[ROWS]]]
// CHECK:      %[[COLUMNS:.+]] = tensor.dim %arg1, %c1
// CHECK-NEXT: output_shape [3, %[[THIRD]], %[[COLUMNS]]]
func.func @expand_without_output_shape(%t: !t, %d: tensor<?x?xf32>) attributes {kiln.checked} {
  %0 = tensor.expand_shape %t [[0], [1, 2]] : !t into tensor<4x2x2xf32>
  %1 = tensor.expand_shape %d [[0, 1], [2]] : tensor<?x?xf32> into tensor<3x?x?xf32>
  return
}

// CHECK-LABEL: @moved_ops
// CHECK-NEXT: tensor.empty(%arg1) : tensor<?x4xf32>
// CHECK-NEXT: tensor.expand_shape
// CHECK-NEXT: tensor.collapse_shape
// CHECK-NEXT: linalg.pack
// CHECK-NEXT: linalg.unpack
// CHECK-NEXT: vector.broadcast %arg1 : index to vector<4xindex>
func.func @moved_ops(%v: tensor<16xf32>, %n: index) attributes {kiln.checked} {
  %0 = linalg.init_tensor [%n, 4] : tensor<?x4xf32>
  %1 = linalg.tensor_expand_shape %v [[0, 1]] : tensor<16xf32> into !t
  %2 = linalg.tensor_collapse_shape %1 [[0, 1]] : !t into tensor<16xf32>
  %3 = tensor.pack %v inner_dims_pos = [0] inner_tiles = [4] into %1 : tensor<16xf32> -> !t
  %4 = tensor.unpack %3 inner_dims_pos = [0] inner_tiles = [4] into %v : !t -> tensor<16xf32>
  %5 = vector.splat %n : vector<4xindex>
  return
}

// CHECK-LABEL: @spellings_that_mlir_reads_and_never_writes
// CHECK-NEXT: arith.cmpi slt,
// CHECK-NEXT: linalg.transpose ins({{.*}} permutation = [1, 0] {note}
// CHECK-NEXT: tensor.extract_slice %arg1[1] [2] [1] :
func.func @spellings_that_mlir_reads_and_never_writes(%t: !t, %row: tensor<4xf32>, %i: index) {
  %0 = arith.cmpi "slt", %i, %i : index
  %1 = linalg.transpose {note} ins(%t : !t) outs(%t : !t) permutation = [1, 0]
  %2 = "tensor.extract_slice"(%row) {operand_segment_sizes = array<i32: 1, 0, 0, 0>,
      static_offsets = array<i64: 1>, static_sizes = array<i64: 2>, static_strides = array<i64: 1>}
      : (tensor<4xf32>) -> tensor<2xf32>
  return
}
