// The forms that only AVX-512 has reach its instructions, whether or not this machine can run them.
// RUN: kiln opt %s -s none --cpu=x86-64-v4 --emit=asm | FileCheck %s

// CHECK-LABEL: kiln.maximum:
// CHECK: vpternlogd $232
// CHECK-LABEL: kiln.wide_maximum:
// CHECK-COUNT-2: vpternlogq $232
// CHECK-LABEL: kiln.exponential:
// CHECK: vscalefps
// CHECK-LABEL: kiln.column:
// CHECK: vgather{{[dq]}}ps
// CHECK-LABEL: kiln.ragged_bytes:
// CHECK: vmovdqu8 {{.*}}%zmm{{.*}}{%k

func.func @maximum(%t: tensor<16xf32>, %x: f32) -> tensor<16xf32> {
  %c0 = arith.constant 0 : index
  %a = vector.transfer_read %t[%c0], %x : tensor<16xf32>, vector<16xf32>
  %b = vector.broadcast %x : f32 to vector<16xf32>
  %c = arith.maximumf %a, %b : vector<16xf32>
  %r = vector.transfer_write %c, %t[%c0] : vector<16xf32>, tensor<16xf32>
  return %r : tensor<16xf32>
}

func.func @wide_maximum(%t: tensor<16xf64>, %x: f64) -> tensor<16xf64> {
  %c0 = arith.constant 0 : index
  %a = vector.transfer_read %t[%c0], %x : tensor<16xf64>, vector<16xf64>
  %b = vector.broadcast %x : f64 to vector<16xf64>
  %c = arith.maximumf %a, %b : vector<16xf64>
  %r = vector.transfer_write %c, %t[%c0] : vector<16xf64>, tensor<16xf64>
  return %r : tensor<16xf64>
}

func.func @exponential(%t: tensor<16xf32>, %x: f32) -> tensor<16xf32> {
  %c0 = arith.constant 0 : index
  %a = vector.transfer_read %t[%c0], %x : tensor<16xf32>, vector<16xf32>
  %b = math.exp %a : vector<16xf32>
  %r = vector.transfer_write %b, %t[%c0] : vector<16xf32>, tensor<16xf32>
  return %r : tensor<16xf32>
}

func.func @column(%m: tensor<16x?xf32>, %t: tensor<16xf32>, %x: f32) -> tensor<16xf32> {
  %c0 = arith.constant 0 : index
  %a = vector.transfer_read %m[%c0, %c0], %x {permutation_map = affine_map<(i, j) -> (i)>}
      : tensor<16x?xf32>, vector<16xf32>
  %r = vector.transfer_write %a, %t[%c0] : vector<16xf32>, tensor<16xf32>
  return %r : tensor<16xf32>
}

func.func @ragged_bytes(%s: tensor<?xi8>, %t: tensor<64xi8>, %x: i8) -> tensor<64xi8> {
  %c0 = arith.constant 0 : index
  %a = vector.transfer_read %s[%c0], %x : tensor<?xi8>, vector<64xi8>
  %r = vector.transfer_write %a, %t[%c0] : vector<64xi8>, tensor<64xi8>
  return %r : tensor<64xi8>
}
