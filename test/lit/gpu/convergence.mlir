// Few lanes have a part of these factors or of the result, so the same test guards the reads before
// the product and the write after it. LLVM must not join them by giving each side its own product.
// DEFINE: %{script} = -e 'local op = func:find("linalg.matmul")' \
// DEFINE:   -e 'op:tile({ m = 2 }, { parallel = true }):map("warps") op:mma()'
// RUN: kiln run %s %{script} --target=cuda-sim --check --quiet
// RUN: kiln opt %s %{script} --emit=ptx | FileCheck %s --implicit-check-not=mma.sync
// CHECK: mma.sync

func.func @main(%a: tensor<6x2xf16>, %b: tensor<2x2xf16>, %c: tensor<6x2xf32>) -> tensor<6x2xf32> {
  %d = linalg.matmul ins(%a, %b : tensor<6x2xf16>, tensor<2x2xf16>) outs(%c : tensor<6x2xf32>) -> tensor<6x2xf32>
  return %d : tensor<6x2xf32>
}
