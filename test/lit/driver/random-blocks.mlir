// Large random inputs are made in blocks, on several threads. They are still the one sequence of
// SplitMix64, which runs on from each argument into the next.
// RUN: kiln run %s -q -s none --seed=7 --threads=1 --output=@%t.1.npy --output=@%t.2.npy
// RUN: kiln run %s -q -s none --seed=7 --threads=3 --output=@%t.3.npy --output=@%t.4.npy
// RUN: cmp %t.1.npy %t.3.npy
// RUN: cmp %t.2.npy %t.4.npy
// RUN: %numpy_python %S/Inputs/split_mix.py 7 %t.3.npy %t.4.npy
//
// A script that fails stops the threads that are still at it.
// RUN: exits 2 kiln run %s --threads=3 -e 'error("at once")' | grep 'error: at once'
func.func @main(%a: tensor<1200001xf32>, %b: tensor<3x200001xf64>)
    -> (tensor<1200001xf32>, tensor<3x200001xf64>) {
  return %a, %b : tensor<1200001xf32>, tensor<3x200001xf64>
}
