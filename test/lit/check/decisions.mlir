// Bounds go through what a reordered sum decides: an index, a mask and the bits of a float. Its
// other factor is a constant, which the run in f64 must widen too.
// DEFINE: %{sum} = local sum = func:find("linalg.generic")[1]
// DEFINE: %{check} = kiln run %s -q --check
// RUN: %{check} -e '%{sum}; sum:split_reduction("d1", 4)'
// RUN: exits 1 %{check} -e '%{sum}; sum:pad({ 0, 8 }, { value = 1, unchecked = true })' | grep 'this `pad`'

// Two runs that overflow in another order agree, and `compare` counts integers that differ.
// RUN: %{check} -e '%{sum}; sum:split_reduction("d1", 4)' --input=3x5xf32=3e38 --input=2xf32=1,2
// RUN: kiln compare %s -q --min-time=0 --threads=1 --data=none --json -s none --input=3x5xf32=3e38 --input=2xf32=1,2 \
// RUN:   | python3 %S/../compare/Inputs/facts.py 'v["none"]["same_bits"]' 'v["none"]["error"] == 0'
#rows = affine_map<(i, k) -> (i)>
#all = affine_map<(i) -> (i)>
func.func @main(%x: tensor<3x5xf32>, %table: tensor<2xf32>) -> (tensor<3xf32>, tensor<3xi1>, tensor<3xi32>) {
  %weights = arith.constant dense<[0.7, 0.3, 0.9, 0.1, 0.6]> : tensor<5xf32>
  %zeros = arith.constant dense<0.0> : tensor<3xf32>
  %sums = linalg.generic {indexing_maps = [affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (k)>, #rows],
                          iterator_types = ["parallel", "reduction"]}
      ins(%x, %weights : tensor<3x5xf32>, tensor<5xf32>) outs(%zeros : tensor<3xf32>) {
  ^bb0(%a: f32, %w: f32, %so_far: f32):
    %term = arith.mulf %a, %w : f32
    %sum = arith.addf %so_far, %term : f32
    linalg.yield %sum : f32
  } -> tensor<3xf32>
  %no_flags = tensor.empty() : tensor<3xi1>
  %no_bits = tensor.empty() : tensor<3xi32>
  %r:3 = linalg.generic {indexing_maps = [#all, #all, #all, #all], iterator_types = ["parallel"]}
      ins(%sums : tensor<3xf32>) outs(%zeros, %no_flags, %no_bits : tensor<3xf32>, tensor<3xi1>, tensor<3xi32>) {
  ^bb0(%sum: f32, %out: f32, %flag: i1, %word: i32):
    %zero = arith.constant 0.0 : f32
    %one = arith.constant 1.0 : f32
    %positive = arith.cmpf ogt, %sum, %zero : f32
    %small = arith.cmpf olt, %sum, %one : f32
    %between = arith.andi %positive, %small : i1
    %place = arith.index_castui %positive : i1 to index
    %entry = tensor.extract %table[%place] : tensor<2xf32>
    %scaled = arith.mulf %entry, %sum : f32
    %bits = arith.bitcast %sum : f32 to i32
    linalg.yield %scaled, %between, %bits : f32, i1, i32
  } -> (tensor<3xf32>, tensor<3xi1>, tensor<3xi32>)
  return %r#0, %r#1, %r#2 : tensor<3xf32>, tensor<3xi1>, tensor<3xi32>
}
