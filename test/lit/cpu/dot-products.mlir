// The default schedule reaches each CPU's instruction from every spelling of a narrow product.
// DEFINE: %{asm} = kiln opt %s --emit=asm

// RUN: kiln opt %s --function=bytes --cpu=znver4 -e 'print(table.concat(target.dot_products, " "))' 2>&1 | FileCheck %s --check-prefix=FORMS
// FORMS: {{^}}u8s8 s16s16 bf16{{$}}

// RUN: %{asm} --function=bytes --cpu=znver4 | FileCheck %s -DDOT='vpdpbusd' -DSAME=%%zmm
// RUN: %{asm} --function=bytes --cpu=alderlake | FileCheck %s -DDOT='vpdpbusd' -DSAME=%%ymm
// RUN: %{asm} --function=bytes --cpu=arrowlake | FileCheck %s -DDOT='vpdpbssd' -DSAME=%%ymm
// RUN: %{asm} --function=bytes --cpu=neoverse-n1 | FileCheck %s -DDOT='sdot' -DSAME=v
// RUN: %{asm} --function=converted --cpu=znver5 | FileCheck %s -DDOT='vdpbf16ps' -DSAME=%%zmm
// RUN: %{asm} --function=converted --cpu=neoverse-v2 | FileCheck %s -DDOT='bfdot' -DSAME=v
// RUN: %{asm} --function=zero_points --cpu=znver4 | FileCheck %s -DDOT='vpdpbusd' -DSAME=%%zmm
// Twelve accumulators or more, and none of them in memory.
// CHECK-COUNT-12: [[DOT]]{{[[:space:]]+}}[[SAME]]
// CHECK-NOT: [[DOT]]{{.*}}sp)

// RUN: %{asm} --function=bytes --cpu=znver3 | FileCheck %s --check-prefix=WORDS
// WORDS-COUNT-12: vpmaddwd {{.*}}%ymm

// Without a fast instruction, or the right to use it, the product is one of f32.
// RUN: %{asm} --function=converted --cpu=znver4 --exact | not grep vdpbf16ps
// RUN: %{asm} --function=converted --cpu=sapphirerapids | not grep vdpbf16ps
// RUN: kiln opt %s --function=converted --cpu=znver3 --print-steps 2>&1 | FileCheck %s --check-prefix=WIDENED
// WIDENED: convert_inputs()  [exact]

// RUN: %same %s
// RUN: %same %s --exact --function=converted

func.func @bytes(%a: tensor<12x64xi8>, %b: tensor<64x64xi8>, %bias: tensor<12x64xi32>) -> tensor<12x64xi32> {
  %0 = stablehlo.dot_general %a, %b, contracting_dims = [1] x [1] : (tensor<12x64xi8>, tensor<64x64xi8>) -> tensor<12x64xi32>
  %1 = stablehlo.add %0, %bias : tensor<12x64xi32>
  return %1 : tensor<12x64xi32>
}

func.func @converted(%a: tensor<12x33xbf16>, %b: tensor<64x33xbf16>) -> tensor<12x64xf32> {
  %0 = stablehlo.convert %a : (tensor<12x33xbf16>) -> tensor<12x33xf32>
  %1 = stablehlo.convert %b : (tensor<64x33xbf16>) -> tensor<64x33xf32>
  %2 = stablehlo.transpose %1, dims = [1, 0] : (tensor<64x33xf32>) -> tensor<33x64xf32>
  %3 = stablehlo.dot_general %0, %2, contracting_dims = [1] x [0] : (tensor<12x33xf32>, tensor<33x64xf32>) -> tensor<12x64xf32>
  return %3 : tensor<12x64xf32>
}

func.func @zero_points(%a: !torch.vtensor<[12,30],ui8>, %b: !torch.vtensor<[30,64],si8>, %c: !torch.vtensor<[],ui8>, %d: !torch.vtensor<[64],si8>) -> !torch.vtensor<[12,64],si32> {
  %r = torch.operator "onnx.MatMulInteger"(%a, %b, %c, %d)
      : (!torch.vtensor<[12,30],ui8>, !torch.vtensor<[30,64],si8>, !torch.vtensor<[],ui8>, !torch.vtensor<[64],si8>) -> !torch.vtensor<[12,64],si32>
  return %r : !torch.vtensor<[12,64],si32>
}

// The mark on an op that is no dot-product step changes nothing.
func.func @false_mark(%a: i32, %b: i32) -> i32 {
  %0 = arith.addi %a, %b {kiln.dot = "s16s16"} : i32
  return %0 : i32
}
