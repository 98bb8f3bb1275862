// DEFINE: %{op} = func:find(kiln.match.structured())[1]
// DEFINE: %{bytes} = --function=bytes --input=2x5xi8=-128,127,-1,0,-128,127,127,-128,5,-128 \
// DEFINE:   --input=5x2xi8=-128,127,-128,-1,127,3,-128,-128,-128,127 --input=2x2xi32=2147483647,-2147483648,0,1

// Every integer form gives the same results, also one that the CPU lacks.
// RUN: %same %s %{bytes} --exact -e '%{op}:use_dot_product("s8s8")'
// RUN: %same %s %{bytes} --exact -e '%{op}:use_dot_product("u8u8")'
// RUN: %same %s %{bytes} --exact -e '%{op}:use_dot_product("u8s8")'
// RUN: %same %s %{bytes} --exact -e 'local op = %{op} op:use_dot_product("s16s16") op:tile({ k = 1 }) op:vectorize()'

// The CPU has only u8 x s8, so one input is biased and the other summed.
// RUN: kiln opt %s --function=bytes --cpu=znver4 -e '%{op}:use_dot_product()' > %t.mlir
// RUN: FileCheck %s --check-prefix=BIASED < %t.mlir
// RUN: mlir-opt %t.mlir -o /dev/null
// BIASED: tensor.pad {{.+}} high[0, 3]
// BIASED: tensor.pad {{.+}} high[3, 0]
// BIASED: arith.xori
// BIASED: iterator_types = ["parallel", "reduction"]
// BIASED: arith.constant 128 : i32
// BIASED: ins({{.+}} : tensor<2x2xi32>, tensor<2x2xi32>)
// BIASED: kiln.dot = "u8s8"
// RUN: kiln opt %s --function=bytes --cpu=neoverse-n1 -e '%{op}:use_dot_product()' \
// RUN:   | FileCheck %s --check-prefix=PLAIN --implicit-check-not=arith.xori
// PLAIN: kiln.dot = "s8s8"

// RUN: exits 2 kiln opt %s --function=bytes --cpu=cortex-a53 -e '%{op}:use_dot_product()' | FileCheck %s --check-prefix=NONE
// NONE: error: {{.*}}the target has no dot product for this sum of i8 times i8 in i32
// RUN: exits 2 kiln opt %s --function=bytes -e '%{op}:use_dot_product("bf16")' | FileCheck %s --check-prefix=UNFIT
// UNFIT: error: {{.*}}'bf16' is no dot product for this sum of i8 times i8 in i32
// RUN: exits 2 kiln opt %s --function=bytes -e '%{op}:use_dot_product("s4s4")' | FileCheck %s --check-prefix=UNKNOWN
// UNKNOWN: error: {{.*}}unknown dot product 's4s4'
func.func @bytes(%a: tensor<2x5xi8>, %b: tensor<5x2xi8>, %c: tensor<2x2xi32>) -> tensor<2x2xi32> {
  %r = linalg.matmul ins(%a, %b : tensor<2x5xi8>, tensor<5x2xi8>) outs(%c : tensor<2x2xi32>) -> tensor<2x2xi32>
  return %r : tensor<2x2xi32>
}

// Padding keeps a sum of -0, whose reciprocal shows its sign, and a subnormal keeps an infinity.
// RUN: kiln run %s --function=bfloats -e '%{op}:use_dot_product("bf16")' --print-steps \
// RUN:   --input=2x1xbf16=-0.0,1e-39 --input=1x2xbf16=1,inf --input=2x2xf32=-0.0,0,inf,0 2>&1 | FileCheck %s --check-prefix=PAIRS
// PAIRS: use_dot_product("bf16")  [reordering]
// PAIRS: 2x2xf32=[-inf {{-?}}nan][0 0]
// RUN: exits 2 kiln opt %s --function=bfloats --exact --cpu=znver4 -e '%{op}:use_dot_product()' | FileCheck %s --check-prefix=EXACT
// EXACT: error: {{.*}}summing bf16 products in pairs
func.func @bfloats(%a: tensor<2x1xbf16>, %b: tensor<1x2xbf16>, %c: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %r = linalg.matmul ins(%a, %b : tensor<2x1xbf16>, tensor<1x2xbf16>) outs(%c : tensor<2x2xf32>) -> tensor<2x2xf32>
  %one = arith.constant dense<1.0> : tensor<2x2xf32>
  %reciprocals = arith.divf %one, %r : tensor<2x2xf32>
  return %reciprocals : tensor<2x2xf32>
}

// RUN: %same %s --function=zero_points -e 'func:find(kiln.match.quantized_product()):use_dot_product("u8u8")'
// RUN: %same %s --function=zero_points -e 'func:find(kiln.match.quantized_product()):use_dot_product("s16s16")'
func.func @zero_points(%a: tensor<?x?xi8>, %b: tensor<?x3xi8>, %zb: i8, %c: tensor<?x3xi32>) -> tensor<?x3xi32> {
  %za = arith.constant 100000 : i32
  %r = linalg.quantized_matmul ins(%a, %b, %za, %zb : tensor<?x?xi8>, tensor<?x3xi8>, i32, i8) outs(%c : tensor<?x3xi32>) -> tensor<?x3xi32>
  return %r : tensor<?x3xi32>
}

// RUN: exits 2 kiln opt %s --function=narrow_sum -e '%{op}:use_dot_product("s16s16")' | FileCheck %s --check-prefix=NARROW
// NARROW: error: {{.*}}is no dot product for this sum of i8 times i8 in i16
func.func @narrow_sum(%a: tensor<4xi8>, %c: tensor<i16>) -> tensor<i16> {
  %r = linalg.dot ins(%a, %a : tensor<4xi8>, tensor<4xi8>) outs(%c : tensor<i16>) -> tensor<i16>
  return %r : tensor<i16>
}

// RUN: exits 2 kiln opt %s --function=window -e '%{op}:use_dot_product("s8s8")' | FileCheck %s --check-prefix=WINDOW
// WINDOW: error: {{.*}}needs a reduction loop that is a dimension of both inputs
func.func @window(%a: tensor<8xi8>, %b: tensor<4xi8>, %c: tensor<5xi32>) -> tensor<5xi32> {
  %r = linalg.conv_1d ins(%a, %b : tensor<8xi8>, tensor<4xi8>) outs(%c : tensor<5xi32>) -> tensor<5xi32>
  return %r : tensor<5xi32>
}

// RUN: exits 2 kiln opt %s --function=product_wraps -e '%{op}:use_dot_product("s8s8")' | FileCheck %s --check-prefix=BODY
// RUN: exits 2 kiln opt %s --function=difference_wraps -e '%{op}:use_dot_product("s8s8")' | FileCheck %s --check-prefix=BODY
// RUN: exits 2 kiln opt %s --function=zero_point_varies -e '%{op}:use_dot_product("s8s8")' | FileCheck %s --check-prefix=BODY
// BODY: error: {{.*}}does not just sum the products of two inputs
#k = affine_map<(k) -> (k)>
#dot = {indexing_maps = [#k, #k, affine_map<(k) -> ()>], iterator_types = ["reduction"]}
func.func @product_wraps(%a: tensor<4xi8>, %c: tensor<i32>) -> tensor<i32> {
  %r = linalg.generic #dot ins(%a, %a : tensor<4xi8>, tensor<4xi8>) outs(%c : tensor<i32>) {
  ^bb0(%x: i8, %y: i8, %sum: i32):
    %0 = arith.muli %x, %y : i8
    %1 = arith.extsi %0 : i8 to i32
    %2 = arith.addi %sum, %1 : i32
    linalg.yield %2 : i32
  } -> tensor<i32>
  return %r : tensor<i32>
}

func.func @difference_wraps(%a: tensor<4xi8>, %zero: i8, %c: tensor<i32>) -> tensor<i32> {
  %r = linalg.generic #dot ins(%a, %a : tensor<4xi8>, tensor<4xi8>) outs(%c : tensor<i32>) {
  ^bb0(%x: i8, %y: i8, %sum: i32):
    %0 = arith.subi %x, %zero : i8
    %1 = arith.extsi %0 : i8 to i32
    %2 = arith.extsi %y : i8 to i32
    %3 = arith.muli %1, %2 : i32
    %4 = arith.addi %sum, %3 : i32
    linalg.yield %4 : i32
  } -> tensor<i32>
  return %r : tensor<i32>
}

func.func @zero_point_varies(%a: tensor<4xi8>, %b: tensor<4xi8>, %c: tensor<i32>) -> tensor<i32> {
  %r = linalg.generic #dot ins(%a, %b : tensor<4xi8>, tensor<4xi8>) outs(%c : tensor<i32>) {
  ^bb0(%x: i8, %y: i8, %sum: i32):
    %0 = arith.extsi %x : i8 to i32
    %1 = arith.extsi %y : i8 to i32
    %2 = arith.subi %0, %1 : i32
    %3 = arith.muli %2, %1 : i32
    %4 = arith.addi %sum, %3 : i32
    linalg.yield %4 : i32
  } -> tensor<i32>
  return %r : tensor<i32>
}
