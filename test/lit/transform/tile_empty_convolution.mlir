// An op without trips may have an operand that is smaller than its window, whichever loop is empty.
// DEFINE: %{conv} = local conv = func:find("linalg.conv_1d_nwc_wcf")
// DEFINE: %{no_images} = %same %s --input=0x2x1xf32=0 --input=3x1x2xf32=1 --input=0x8x2xf32=0
// DEFINE: %{no_filters} = %same %s --input=1x2x1xf32=1 --input=3x1x0xf32=0 --input=1x8x0xf32=0
// RUN: %{no_images} -e '%{conv} conv:split_at("d1", 3)'
// RUN: %{no_filters} -e '%{conv} conv:tile({ 1, 4 }) conv:pack_operand(1)'
// RUN: %same %s --input=2x11x1xf32=1 --input=3x1x2xf32=1 --input=2x8x2xf32=0 -e '%{conv} conv:tile({ 0, 3 })'
func.func @main(%image: tensor<?x?x1xf32>, %filter: tensor<3x1x?xf32>, %out: tensor<?x8x?xf32>)
    -> tensor<?x8x?xf32> {
  %result = linalg.conv_1d_nwc_wcf ins(%image, %filter : tensor<?x?x1xf32>, tensor<3x1x?xf32>)
      outs(%out : tensor<?x8x?xf32>) -> tensor<?x8x?xf32>
  return %result : tensor<?x8x?xf32>
}
