// DEFINE: %{script} = 'print(#func:find(kiln.match.structured()):convert_inputs())'
// RUN: kiln opt %s -e %{script} 2>/dev/null | FileCheck %s
// RUN: %same %s --exact -e %{script}

// CHECK-LABEL: func.func @halves
// CHECK: arith.extf {{.+}} : f16 to f32
// CHECK: arith.extf {{.+}} : bf16 to f32
// CHECK: ins({{.+}} : tensor<?x3xf32>, tensor<3x4xf32>)
// CHECK-NOT: arith.extf
func.func @halves(%a: tensor<?x3xf16>, %b: tensor<3x4xbf16>, %c: tensor<?x4xf32>) -> tensor<?x4xf32> {
  %r = linalg.matmul ins(%a, %b : tensor<?x3xf16>, tensor<3x4xbf16>) outs(%c : tensor<?x4xf32>) -> tensor<?x4xf32>
  return %r : tensor<?x4xf32>
}

// CHECK-LABEL: func.func @also_read_as_it_is
// CHECK: linalg.generic {{.+}} ins(%{{[^ ]+}} : tensor<4xi8>)
// CHECK-NOT: linalg.generic
#id = affine_map<(i) -> (i)>
func.func @also_read_as_it_is(%a: tensor<4xi8>, %c: tensor<4xi32>) -> tensor<4xi32> {
  %r = linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel"]} ins(%a : tensor<4xi8>) outs(%c : tensor<4xi32>) {
  ^bb0(%x: i8, %out: i32):
    %0 = arith.extsi %x : i8 to i32
    %1 = arith.extui %x : i8 to i32
    %2 = arith.addi %0, %1 : i32
    linalg.yield %2 : i32
  } -> tensor<4xi32>
  return %r : tensor<4xi32>
}
