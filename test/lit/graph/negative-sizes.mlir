// A size that is known to be negative fails its check, and only in the branch that runs.
// RUN: split-file %s %t
// RUN: %same %t/slice.mlir --input=4xf32=1,2,3,4 --input=i1=1
// RUN: exits 2 kiln run %t/slice.mlir --input=4xf32=0 --input=i1=0 | FileCheck %s
// RUN: %same %t/init.mlir --input=4xf32=1,2,3,4 --input=i1=1
// RUN: exits 2 kiln run %t/init.mlir --input=4xf32=0 --input=i1=0 | FileCheck %s
// CHECK: error: a size of tensor.extract_slice is -2, but must be at least 0

//--- slice.mlir
func.func @main(%x: tensor<4xf32>, %is_sane: i1) -> tensor<?xf32> {
  %two = arith.constant 2 : index
  %negative = arith.constant -2 : index
  %r = scf.if %is_sane -> tensor<?xf32> {
    %part = tensor.extract_slice %x[0] [%two] [1] : tensor<4xf32> to tensor<?xf32>
    scf.yield %part : tensor<?xf32>
  } else {
    %part = tensor.extract_slice %x[0] [%negative] [1] : tensor<4xf32> to tensor<?xf32>
    scf.yield %part : tensor<?xf32>
  }
  return %r : tensor<?xf32>
}

//--- init.mlir
func.func @main(%x: tensor<4xf32>, %is_sane: i1) -> tensor<?xf32> {
  %negative = arith.constant -2 : index
  %r = scf.if %is_sane -> tensor<?xf32> {
    %all = tensor.cast %x : tensor<4xf32> to tensor<?xf32>
    scf.yield %all : tensor<?xf32>
  } else {
    %part = tensor.extract_slice %x[0] [%negative] [1] : tensor<4xf32> to tensor<?xf32>
    %powers = linalg.exp ins(%part : tensor<?xf32>) outs(%part : tensor<?xf32>) -> tensor<?xf32>
    scf.yield %powers : tensor<?xf32>
  }
  return %r : tensor<?xf32>
}
