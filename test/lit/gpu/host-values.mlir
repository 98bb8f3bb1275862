// Scalars and vectors cross between the host and a launch in both directions.
// RUN: %same %s --target=cuda-sim -e ''
// RUN: kiln opt %s --target=cuda --function=loop_results --emit=loops -e '' | FileCheck %s
// CHECK: kiln.map = "threads"
// CHECK-DAG: memref.load %{{.*}}[] : memref<f32>
// CHECK-DAG: vector.transfer_read {{.*}} vector<4xi8>

// One thread runs the loop, and the host needs what it has found.
func.func @loop_results(%x: tensor<12xf32>) -> (f32, tensor<4xf32>, tensor<12xf32>) {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %c12 = arith.constant 12 : index
  %zero = arith.constant 0.0 : f32
  %zeros = arith.constant dense<0.0> : vector<4xf32>
  %none = arith.constant dense<false> : vector<4xi1>
  %r:3 = scf.for %i = %c0 to %c12 step %c4 iter_args(%sum = %zero, %sums = %zeros, %odd = %none) -> (f32, vector<4xf32>, vector<4xi1>) {
    %element = tensor.extract %x[%i] : tensor<12xf32>
    %row = vector.transfer_read %x[%i], %zero {in_bounds = [true]} : tensor<12xf32>, vector<4xf32>
    %positive = arith.cmpf ogt, %row, %zeros : vector<4xf32>
    %next_sum = arith.addf %sum, %element : f32
    %next_sums = arith.addf %sums, %row : vector<4xf32>
    %next_odd = arith.xori %odd, %positive : vector<4xi1>
    scf.yield %next_sum, %next_sums, %next_odd : f32, vector<4xf32>, vector<4xi1>
  }
  // A launch of its own ends that thread's run.
  %copy = scf.forall (%i) in (12) shared_outs(%shared = %x) -> tensor<12xf32> {
    %element = tensor.from_elements %r#0 : tensor<1xf32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %element into %shared[%i] [1] [1] : tensor<1xf32> into tensor<12xf32>
    }
  } {kiln.map = "threads", kiln.threads = 32}
  %kept = arith.select %r#2, %r#1, %zeros : vector<4xi1>, vector<4xf32>
  %empty = tensor.empty() : tensor<4xf32>
  %odd = vector.extract %r#2[1] : i1 from vector<4xi1>
  %chosen = arith.select %odd, %r#0, %zero : f32
  %out = vector.transfer_write %kept, %empty[%c0] {in_bounds = [true]} : vector<4xf32>, tensor<4xf32>
  return %chosen, %out, %copy : f32, tensor<4xf32>, tensor<12xf32>
}
