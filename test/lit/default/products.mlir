// Each shape of product gets the blocking that suits it, and the same result. A named CPU has fixed
// cache sizes.
// DEFINE: %{steps} = kiln opt %s --cpu=x86-64-v3 --print-steps -o /dev/null
// DEFINE: %{check} = kiln run %s --check --quiet

// Many rows: slabs are deep, packed, and fetched during the one before.
// RUN: %{check} --function=deep
// RUN: %{steps} --function=deep 2>&1 | FileCheck %s --check-prefix=DEEP
// DEEP: tile({ d2 = {{[0-9][0-9][0-9]}} })
// DEEP: prefetch(2, {{.*}}over =
// DEEP: pack_operand(2, {{.*}}first =

// Few rows: slabs are shallow and wide.
// RUN: %{check} --function=few_rows
// RUN: %{steps} --function=few_rows 2>&1 | FileCheck %s --check-prefix=FEW
// FEW: tile({ d2 = 32 })
// FEW: pack_operand(2

// One block of rows reads the right operand where it lies, unless that is transposed.
// RUN: %{check} --function=one_block
// RUN: %{steps} --function=one_block 2>&1 | FileCheck %s --check-prefix=ONE --implicit-check-not=pack_operand
// ONE: tile({ d2 = 8 })
// RUN: %{check} --function=one_block_transposed
// RUN: %{check} --function=one_block_transposed --exact
// RUN: %{steps} --function=one_block_transposed --exact 2>&1 | grep pack_operand

// Few columns: the left operand is fetched ahead too.
// RUN: %{check} --function=few_columns
// RUN: %{steps} --function=few_columns 2>&1 | grep 'prefetch(1'

// A large left operand that is transposed is turned first.
// RUN: %{check} --function=left_transposed
// RUN: %{steps} --function=left_transposed 2>&1 | grep 'pack_operand(1'

// Very few columns, or very few rows of a transposed product: the lanes run along the depth.
// RUN: %{check} --function=thin
// RUN: %{steps} --function=thin 2>&1 | grep 'split_reduction("d2", 8)'
// RUN: %{steps} --function=one_block_transposed 2>&1 | grep 'split_reduction("d2", 8)'

// A small result: threads share the depth, which reorders.
// RUN: %{check} --function=long
// RUN: %{steps} --function=long 2>&1 | grep 'split_reduction.*parallel = true'
// RUN: %{steps} --function=long --exact 2>&1 | not grep split_reduction

func.func @deep(%a: tensor<67x1301xf32>, %b: tensor<1301x131xf32>, %c: tensor<67x131xf32>) -> tensor<67x131xf32> {
  %r = linalg.matmul ins(%a, %b : tensor<67x1301xf32>, tensor<1301x131xf32>) outs(%c : tensor<67x131xf32>) -> tensor<67x131xf32>
  return %r : tensor<67x131xf32>
}

func.func @few_rows(%a: tensor<17x403xf32>, %b: tensor<403x701xf32>, %c: tensor<17x701xf32>) -> tensor<17x701xf32> {
  %r = linalg.matmul ins(%a, %b : tensor<17x403xf32>, tensor<403x701xf32>) outs(%c : tensor<17x701xf32>) -> tensor<17x701xf32>
  return %r : tensor<17x701xf32>
}

func.func @one_block(%a: tensor<3x211xf32>, %b: tensor<211x1301xf32>, %c: tensor<3x1301xf32>) -> tensor<3x1301xf32> {
  %r = linalg.matmul ins(%a, %b : tensor<3x211xf32>, tensor<211x1301xf32>) outs(%c : tensor<3x1301xf32>) -> tensor<3x1301xf32>
  return %r : tensor<3x1301xf32>
}

func.func @one_block_transposed(%a: tensor<3x211xf32>, %b: tensor<301x211xf32>, %c: tensor<3x301xf32>) -> tensor<3x301xf32> {
  %r = linalg.matmul
      indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (n, k)>, affine_map<(m, n, k) -> (m, n)>]
      ins(%a, %b : tensor<3x211xf32>, tensor<301x211xf32>) outs(%c : tensor<3x301xf32>) -> tensor<3x301xf32>
  return %r : tensor<3x301xf32>
}

func.func @few_columns(%a: tensor<1501x211xf32>, %b: tensor<211x23xf32>, %c: tensor<1501x23xf32>) -> tensor<1501x23xf32> {
  %r = linalg.matmul ins(%a, %b : tensor<1501x211xf32>, tensor<211x23xf32>) outs(%c : tensor<1501x23xf32>) -> tensor<1501x23xf32>
  return %r : tensor<1501x23xf32>
}

func.func @long(%a: tensor<6001x19xf32>, %b: tensor<6001x21xf32>, %c: tensor<19x21xf32>) -> tensor<19x21xf32> {
  %r = linalg.matmul
      indexing_maps = [affine_map<(m, n, k) -> (k, m)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (m, n)>]
      ins(%a, %b : tensor<6001x19xf32>, tensor<6001x21xf32>) outs(%c : tensor<19x21xf32>) -> tensor<19x21xf32>
  return %r : tensor<19x21xf32>
}

func.func @left_transposed(%a: tensor<35x261xf32>, %b: tensor<35x259xf32>, %c: tensor<261x259xf32>) -> tensor<261x259xf32> {
  %r = linalg.matmul
      indexing_maps = [affine_map<(m, n, k) -> (k, m)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (m, n)>]
      ins(%a, %b : tensor<35x261xf32>, tensor<35x259xf32>) outs(%c : tensor<261x259xf32>) -> tensor<261x259xf32>
  return %r : tensor<261x259xf32>
}

func.func @thin(%a: tensor<203x131xf32>, %b: tensor<131x3xf32>, %c: tensor<203x3xf32>) -> tensor<203x3xf32> {
  %r = linalg.matmul ins(%a, %b : tensor<203x131xf32>, tensor<131x3xf32>) outs(%c : tensor<203x3xf32>) -> tensor<203x3xf32>
  return %r : tensor<203x3xf32>
}
