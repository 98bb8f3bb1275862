// RUN: kiln opt %s -s none -o %t 2>&1 | FileCheck %s --implicit-check-not=warning

!m = tensor<2x2xf32>

func.func @main(%a: !m, %zero: f32) -> (!m, !m) {
  %empty = tensor.empty() : !m
  // CHECK: :[[@LINE+1]]:{{.+}} warning: 'linalg.matmul' accumulates onto a 'tensor.empty'
  %0 = linalg.matmul ins(%a, %a : !m, !m) outs(%empty : !m) -> !m
  %filled = linalg.fill ins(%zero : f32) outs(%empty : !m) -> !m
  %1 = linalg.matmul ins(%a, %a : !m, !m) outs(%filled : !m) -> !m
  return %0, %1 : !m, !m
}
