// A corner of one row is aligned whatever its stride is, but the rows that pad it are not.
// RUN: kiln run %s --target=cuda-sim --check --quiet -e 'local op = func:find("linalg.matmul")' \
// RUN:   -e 'op:tile({ m = 16, n = 16 }, { parallel = true }):map("blocks")' \
// RUN:   -e 'op:pad({ m = 16, n = 16, k = 16 }) op:promote(2, { padding = 4 })' \
// RUN:   -e 'op:tile({ m = 16 }, { parallel = true }):map("warps") op:mma()'

func.func @main(%a: tensor<24x1xbf16>, %b: tensor<1x15xbf16>, %c: tensor<24x15xf32>) -> tensor<24x15xf32> {
  %d = linalg.matmul ins(%a, %b : tensor<24x1xbf16>, tensor<1x15xbf16>) outs(%c : tensor<24x15xf32>) -> tensor<24x15xf32>
  return %d : tensor<24x15xf32>
}
