// DEFINE: %{check} = kiln run --target=cuda-sim --check --quiet
// DEFINE: %{products} = %S/Inputs/products.mlir
// DEFINE: %{strategy} = kiln dispatches --target=cuda

// Tensor cores take what they may, and threads the rest.
// RUN: %{strategy} %{products} --function=f16 | grep -q 'strategy: contraction.tensor_core'
// RUN: %{strategy} %{products} --function=f32 --allow=tf32 | grep -q 'strategy: contraction.tensor_core'
// RUN: %{strategy} %{products} --function=f32 | grep -q 'strategy: contraction.simt'
// RUN: %{strategy} %{products} --function=f16 --exact | grep -q 'strategy: contraction.simt'
// RUN: %{strategy} %{products} --function=rounded | grep -q 'strategy: contraction.simt'
// RUN: %{check} %{products} --function=bf16_transposed
// RUN: %{check} %{products} --function=bf16_transposed --exact
// RUN: %{check} %{products} --function=odd
// RUN: %{check} %{products} --function=odd_f32 --allow=tf32
// RUN: %{check} %{products} --function=rounded --exact
// RUN: %{check} %{products} --function=bytes
// RUN: %{check} %{products} --function=dynamic --input=130 --input=1 --input=0
// RUN: %{check} %{products} --function=dynamic --input=3 --input=70 --input=264

// Each product is one kernel with what comes before and after it.
// RUN: %{strategy} %s | FileCheck %s --check-prefix=LIST --implicit-check-not=fallback
// LIST:      dense_dispatch_0
// LIST:        strategy: contraction.tensor_core
// LIST:      heads_dispatch_0
// LIST:        strategy: contraction.simt
// LIST:      channels_last_dispatch_0
// LIST:        strategy: contraction.tensor_core
// LIST:      channels_first_dispatch_0
// LIST:        strategy: contraction.simt
// LIST:      matvec_dispatch_0
// LIST:        strategy: reduction
// RUN: kiln opt %s --emit=ptx | grep -c '\.entry' | FileCheck %s --check-prefix=KERNELS
// KERNELS: {{^5$}}
// RUN: kiln opt %s --function=channels_last --target=cuda --emit=loops | not grep 'alloc.*2x4x5x24'
// RUN: %{check} %s --function=dense
// RUN: %{check} %s --function=heads
// RUN: %{check} %s --function=heads --allow=tf32
// RUN: %{check} %s --function=channels_last
// RUN: %{check} %s --function=channels_first
// RUN: %{check} %s --function=matvec

// No access to shared memory has a bank conflict, whichever way the operands lie. Unswizzled, some do.
// DEFINE: %{counters} = kiln run --target=cuda-sim --counters --quiet
// DEFINE: %{large} = --param=gpu_block_rows=128 --param=gpu_block_columns=128 --param=gpu_stages=2
// RUN: %{counters} %{products} --function=f16 %{large} --param=gpu_block_depth=32 | FileCheck %s --check-prefix=BANKS
// RUN: %{counters} %{products} --function=f16 %{large} --param=gpu_block_depth=64 | FileCheck %s --check-prefix=BANKS
// RUN: %{counters} %{products} --function=bf16_transposed %{large} --param=gpu_block_depth=32 \
// RUN:   | FileCheck %s --check-prefix=BANKS
// RUN: %{counters} %{products} --function=f32 --allow=tf32 %{large} --param=gpu_block_depth=16 \
// RUN:   | FileCheck %s --check-prefix=BANKS
// BANKS: x 128) {{.*}} 0{{$}}
// BANKS: cp.async
// BANKS: ldmatrix
// RUN: %{counters} %{products} --function=f16 -s %S/Inputs/staged.lua --param=layout=plain \
// RUN:   | FileCheck %s --check-prefix=CONFLICTS
// CONFLICTS: ldmatrix {{.*}} {{[1-9][0-9]*$}}

// The result waits for its epilogue where the operands' tiles were, so two blocks fit a multiprocessor.
// RUN: %{counters} %s --function=dense %{large} --param=gpu_block_depth=32 --json | FileCheck %s --check-prefix=ROOM
// ROOM: "shared_bytes": 69632

// A long sum onto a small result is split among blocks, unless its order must stay.
// RUN: %{check} %{products} --function=long
// RUN: %{check} %{products} --function=long --param=gpu_tensor_cores=false
// RUN: %{counters} %{products} --function=long | grep -q 'kiln_launch_0 (8 x 128)'
// RUN: %{counters} %{products} --function=long --exact | not grep kiln_launch_1
// RUN: %{check} %{products} --function=dynamic --input=40 --input=9 --input=70 --param=gpu_splits=4

// What follows stays outside if its temporaries would not fit in shared memory.
// RUN: kiln opt %{products} --function=fan --emit=ptx -e 'require("kiln.gpu").dispatch(func, target)' \
// RUN:   | grep -q mma.sync

// A cast that is in the product's dispatch happens on the way to shared memory.
// DEFINE: %{whole} = %{products} --function=cast -e 'require("kiln.gpu").dispatch(func, target)'
// RUN: %{check} %{whole}
// RUN: kiln opt %{whole} --emit=ptx | grep -c '\.entry' | FileCheck %s --check-prefix=ONE
// ONE: {{^1$}}

#all = affine_map<(m, n) -> (m, n)>
func.func @dense(%a: tensor<72x160xf16>, %b: tensor<160x136xf16>, %bias: tensor<136xf32>) -> tensor<72x136xf16> {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<72x136xf32>
  %init = linalg.fill ins(%zero : f32) outs(%empty : tensor<72x136xf32>) -> tensor<72x136xf32>
  %product = linalg.matmul ins(%a, %b : tensor<72x160xf16>, tensor<160x136xf16>) outs(%init : tensor<72x136xf32>) -> tensor<72x136xf32>
  %out = tensor.empty() : tensor<72x136xf16>
  %result = linalg.generic {indexing_maps = [#all, affine_map<(m, n) -> (n)>, #all], iterator_types = ["parallel", "parallel"]}
      ins(%product, %bias : tensor<72x136xf32>, tensor<136xf32>) outs(%out : tensor<72x136xf16>) {
  ^bb0(%x: f32, %y: f32, %old: f16):
    %sum = arith.addf %x, %y : f32
    %relu = arith.maximumf %sum, %zero : f32
    %short = arith.truncf %relu : f32 to f16
    linalg.yield %short : f16
  } -> tensor<72x136xf16>
  return %result : tensor<72x136xf16>
}

// A batch, two loops of rows, and two sums that cannot become one.
func.func @heads(%a: tensor<2x3x9x2x20xf32>, %b: tensor<20x17x2x2xf32>) -> tensor<2x3x9x17xf32> {
  %product = stablehlo.dot_general %a, %b, batching_dims = [0] x [2], contracting_dims = [3, 4] x [3, 0]
      : (tensor<2x3x9x2x20xf32>, tensor<20x17x2x2xf32>) -> tensor<2x3x9x17xf32>
  return %product : tensor<2x3x9x17xf32>
}

func.func @channels_last(%image: tensor<2x9x7x8xf16>, %filter: tensor<3x3x8x24xf16>) -> tensor<2x4x5x24xf16> {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<2x4x5x24xf32>
  %init = linalg.fill ins(%zero : f32) outs(%empty : tensor<2x4x5x24xf32>) -> tensor<2x4x5x24xf32>
  %sums = linalg.conv_2d_nhwc_hwcf {strides = dense<[2, 1]> : tensor<2xi64>, dilations = dense<1> : tensor<2xi64>}
      ins(%image, %filter : tensor<2x9x7x8xf16>, tensor<3x3x8x24xf16>) outs(%init : tensor<2x4x5x24xf32>) -> tensor<2x4x5x24xf32>
  %out = tensor.empty() : tensor<2x4x5x24xf16>
  %result = linalg.map { arith.truncf } ins(%sums : tensor<2x4x5x24xf32>) outs(%out : tensor<2x4x5x24xf16>)
  return %result : tensor<2x4x5x24xf16>
}

func.func @channels_first(%image: tensor<2x3x9x8xf32>, %filter: tensor<10x3x3x3xf32>, %bias: tensor<10xf32>) -> tensor<2x10x7x6xf32> {
  %empty = tensor.empty() : tensor<2x10x7x6xf32>
  %init = linalg.broadcast ins(%bias : tensor<10xf32>) outs(%empty : tensor<2x10x7x6xf32>) dimensions = [0, 2, 3]
  %sums = linalg.conv_2d_nchw_fchw ins(%image, %filter : tensor<2x3x9x8xf32>, tensor<10x3x3x3xf32>)
      outs(%init : tensor<2x10x7x6xf32>) -> tensor<2x10x7x6xf32>
  return %sums : tensor<2x10x7x6xf32>
}

func.func @matvec(%a: tensor<40x300xf32>, %x: tensor<300x1xf32>) -> tensor<40x1xf32> {
  %product = stablehlo.dot %a, %x : (tensor<40x300xf32>, tensor<300x1xf32>) -> tensor<40x1xf32>
  return %product : tensor<40x1xf32>
}
