// A trip of an `scf.forall` that reads its shared tensor outside its own tile races, which the evaluator reports.
// Compiled code reads the init instead, so its result never depends on the threads.
// DEFINE: %{run} = kiln run %s -s none --input=8xf32=1,2,3,4,5,6,7,8
// RUN: %{run} --function=reverses --expected_output=8xf32=-8,-7,-6,-5,-4,-3,-2,-1
// RUN: %{run} --function=reads_all --input=f32=0 --expected_output=8xf32=-36
// RUN: %{run} --function=reverses --target=cuda-sim --expected_output=8xf32=-8,-7,-6,-5,-4,-3,-2,-1

func.func @reverses(%x: tensor<8xf32>) -> tensor<8xf32> {
  %init = linalg.negf ins(%x : tensor<8xf32>) outs(%x : tensor<8xf32>) -> tensor<8xf32>
  %r = scf.forall (%i) in (8) shared_outs(%shared = %init) -> tensor<8xf32> {
    %mirrored = affine.apply affine_map<(i) -> (7 - i)>(%i)
    %part = tensor.extract_slice %shared[%mirrored] [1] [1] : tensor<8xf32> to tensor<1xf32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %part into %shared[%i] [1] [1] : tensor<1xf32> into tensor<8xf32>
    }
  }
  return %r : tensor<8xf32>
}

func.func @reads_all(%x: tensor<8xf32>, %zero: tensor<f32>) -> tensor<8xf32> {
  %init = linalg.negf ins(%x : tensor<8xf32>) outs(%x : tensor<8xf32>) -> tensor<8xf32>
  %r = scf.forall (%i) in (8) shared_outs(%shared = %init) -> tensor<8xf32> {
    %sum = linalg.reduce { arith.addf } ins(%shared : tensor<8xf32>) outs(%zero : tensor<f32>) dimensions = [0]
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %sum into %shared[%i] [1] [1] : tensor<f32> into tensor<8xf32>
    }
  }
  return %r : tensor<8xf32>
}
