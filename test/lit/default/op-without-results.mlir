// An op that only checks its input has no result whose layout a strategy could follow.
// RUN: %same %s --input=40x50xi1=1
// RUN: %same %s --input=40x50xi1=1 --target=cuda-sim
// RUN: exits 2 kiln run %s --input=40x50xi1=0 | FileCheck %s
// RUN: exits 2 kiln run %s --input=40x50xi1=0 --target=cuda-sim | FileCheck %s
// RUN: kiln dispatches %s -s %root/scripts/reference.lua
// CHECK: error: an element is false

func.func @main(%mask: tensor<40x50xi1>) -> tensor<40x50xi1> {
  linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>], iterator_types = ["parallel", "parallel"]}
      ins(%mask : tensor<40x50xi1>) {
  ^bb0(%element: i1):
    cf.assert %element, "an element is false"
    linalg.yield
  }
  return %mask : tensor<40x50xi1>
}
