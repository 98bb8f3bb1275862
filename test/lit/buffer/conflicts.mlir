// Each real conflict costs a copy, and a remark says why.
// RUN: kiln opt %s -e 'func:bufferize({ remarks = true })' 2>&1 > %t | grep 'is copied\|note:' \
// RUN:   | grep -v CHECK | FileCheck %s --implicit-check-not='is copied'
// RUN: kiln opt %s -s none --emit=buffers --remarks 2>&1 > /dev/null | FileCheck %s --check-prefix=FLAG
// FLAG: remark: operand 3 of 'linalg.matmul' is copied
// RUN: mlir-opt %t -o /dev/null
// RUN: %same %s -e 'func:bufferize()'
// RUN: kiln opt %s -e 'func:bufferize()' 2>&1 > /dev/null | FileCheck %s --allow-empty --check-prefix=QUIET
// QUIET-NOT: remark

!m = tensor<4x4xf32>
!v = tensor<8xf32>
#id = affine_map<(d0, d1) -> (d0, d1)>

func.func @argument_as_accumulator(%x: !m) -> !m {
  // CHECK: :[[@LINE+1]]:{{.*}} operand 3 of 'linalg.matmul' is copied: it belongs to the function's caller
  %r = linalg.matmul ins(%x, %x : !m, !m) outs(%x : !m) -> !m
  return %r : !m
}

func.func @constant_as_accumulator(%x: tensor<2x2xf32>) -> tensor<2xf32> {
  %c = arith.constant dense<[1.0, 2.0]> : tensor<2xf32>
  // CHECK: :[[@LINE+1]]:{{.*}} is copied: it is a constant
  %r = linalg.matvec ins(%x, %c : tensor<2x2xf32>, tensor<2xf32>) outs(%c : tensor<2xf32>) -> tensor<2xf32>
  return %r : tensor<2xf32>
}

func.func @transpose_onto_itself(%x: !m) -> !m {
  %t = math.exp %x : !m
  // CHECK: :[[@LINE+1]]:{{.*}} is copied: the op also reads it at other positions
  %r = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d1, d0)>, #id], iterator_types = ["parallel", "parallel"]}
      ins(%t : !m) outs(%t : !m) {
  ^bb0(%in: f32, %out: f32):
    %sum = arith.subf %in, %out : f32
    linalg.yield %sum : f32
  } -> !m
  return %r : !m
}

func.func @read_later(%x: !m) -> (!m, !m) {
  %t = math.exp %x : !m
  // CHECK: :[[@LINE+1]]:{{.*}} is copied: its old value is read later
  %r = linalg.matmul ins(%x, %x : !m, !m) outs(%t : !m) -> !m
  // CHECK: :[[@LINE+1]]:{{.*}} note: 'func.return' uses it here
  return %r, %t : !m, !m
}

func.func @read_on_the_next_trip(%x: !m, %start: f32) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %t = math.exp %x : !m
  %r = scf.for %i = %c0 to %c3 step %c1 iter_args(%sum = %start) -> f32 {
    // CHECK: :[[@LINE+1]]:{{.*}} is copied: its old value is read on the next trip
    %m = linalg.matmul ins(%x, %x : !m, !m) outs(%t : !m) -> !m
    %element = tensor.extract %m[%i, %i] : !m
    %next = arith.addf %sum, %element : f32
    scf.yield %next : f32
  }
  return %r : f32
}

func.func @overlapping_slices(%x: !v) -> !v {
  %t = math.exp %x : !v
  %s = tensor.extract_slice %t[0] [6] [1] : !v to tensor<6xf32>
  // CHECK: :[[@LINE+2]]:{{.*}} is copied: it overlaps a destination
  // CHECK: :[[@LINE+1]]:{{.*}} is copied: it was not computed in its destination
  %r = tensor.insert_slice %s into %t[1] [6] [1] : tensor<6xf32> into !v
  return %r : !v
}

func.func @returned_twice_and_in_part(%x: !v) -> (tensor<2xf32>, !v, !v) {
  %t = math.exp %x : !v
  %s = tensor.extract_slice %t[3] [2] [1] : !v to tensor<2xf32>
  // CHECK: :[[@LINE+2]]:{{.*}} operand 1 of 'func.return' is copied: it is a slice of a larger buffer
  // CHECK: :[[@LINE+1]]:{{.*}} operand 3 of 'func.return' is copied: another result takes its buffer
  return %s, %t, %t : tensor<2xf32>, !v, !v
}

func.func @only_gaps_prevent_a_collapse(%x: !m) -> !v {
  %rows = tensor.extract_slice %x[1, 0] [2, 4] [1, 1] : !m to tensor<2x4xf32>
  %a = tensor.collapse_shape %rows [[0, 1]] : tensor<2x4xf32> into !v
  %columns = tensor.extract_slice %x[0, 1] [4, 2] [1, 1] : !m to tensor<4x2xf32>
  // CHECK: :[[@LINE+1]]:{{.*}} is copied: its elements are not contiguous
  %b = tensor.collapse_shape %columns [[0, 1]] : tensor<4x2xf32> into !v
  %r = arith.addf %a, %b : !v
  return %r : !v
}

func.func @trips_read_each_others_tiles(%x: !v) -> !v {
  %t = math.exp %x : !v
  // CHECK: :[[@LINE+1]]:{{.*}} of 'scf.forall' is copied: the op also reads it at other positions
  %r = scf.forall (%i) in (4) shared_outs(%o = %t) -> !v {
    %next = affine.apply affine_map<(d0) -> (d0 + 1)>(%i)
    %s = tensor.extract_slice %t[%i] [1] [1] : !v to tensor<1xf32>
    %n = arith.negf %s : tensor<1xf32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %n into %o[%next] [1] [1] : tensor<1xf32> into !v
    }
  }
  return %r : !v
}

func.func @trips_update_an_outer_tensor(%x: !m) -> !m {
  %t = math.exp %x : !m
  %e = tensor.empty() : !m
  %r = scf.forall (%i) in (4) shared_outs(%o = %e) -> !m {
    // CHECK: :[[@LINE+1]]:{{.*}} is copied: all trips of the 'scf.forall' share it
    %m = linalg.matmul ins(%x, %x : !m, !m) outs(%t : !m) -> !m
    %row = tensor.extract_slice %m[%i, 0] [1, 4] [1, 1] : !m to tensor<4xf32>
    scf.forall.in_parallel {
      // CHECK: :[[@LINE+1]]:{{.*}} is copied: it was not computed in its destination
      tensor.parallel_insert_slice %row into %o[%i, 0] [1, 4] [1, 1] : tensor<4xf32> into !m
    }
  }
  return %r : !m
}

func.func @branch_yields_an_argument(%x: !m, %c: i1) -> !m {
  %r = scf.if %c -> !m {
    %t = math.exp %x : !m
    scf.yield %t : !m
  } else {
    // CHECK: :[[@LINE+1]]:{{.*}} of 'scf.yield' is copied: it belongs to the function's caller
    scf.yield %x : !m
  }
  %m = linalg.matmul ins(%x, %x : !m, !m) outs(%r : !m) -> !m
  return %m : !m
}

func.func @branches_update_one_buffer(%x: !m, %c: i1) -> !m {
  %t = math.exp %x : !m
  %r = scf.if %c -> !m {
    %m = linalg.matmul ins(%x, %x : !m, !m) outs(%t : !m) -> !m
    scf.yield %m : !m
  } else {
    scf.yield %t : !m
  }
  return %r : !m
}

func.func @while_passes_an_argument_round(%x: !m) -> !m {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %t = math.exp %x : !m
  %r:3 = scf.while (%w = %x, %a = %t, %n = %c0) : (!m, !m, index) -> (index, !m, !m) {
    %more = arith.cmpi slt, %n, %c2 : index
    scf.condition(%more) %n, %w, %a : index, !m, !m
  } do {
  ^bb0(%n: index, %w: !m, %a: !m):
    %m = linalg.matmul ins(%w, %w : !m, !m) outs(%a : !m) -> !m
    %next = arith.addi %n, %c1 : index
    scf.yield %w, %m, %next : !m, !m, index
  }
  return %r#2 : !m
}

func.func @carried_tensor_grows(%x: tensor<2xf32>) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %c9 = arith.constant 9 : index
  %t = math.exp %x : tensor<2xf32>
  %first = tensor.cast %t : tensor<2xf32> to tensor<?xf32>
  %r = scf.while (%a = %first) : (tensor<?xf32>) -> tensor<?xf32> {
    %n = tensor.dim %a, %c0 : tensor<?xf32>
    %more = arith.cmpi slt, %n, %c9 : index
    scf.condition(%more) %a : tensor<?xf32>
  } do {
  ^bb0(%b: tensor<?xf32>):
    %negated = arith.negf %b : tensor<?xf32>
    // CHECK: :[[@LINE+1]]:{{.*}} is copied: it was not computed in its destination
    %both = tensor.concat dim(0) %b, %negated : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
    scf.yield %both : tensor<?xf32>
  }
  return %r : tensor<?xf32>
}

func.func @tile_of_an_argument_is_put_back(%x: !v) -> !v {
  // CHECK: :[[@LINE+1]]:{{.*}} of 'tensor.extract_slice' is copied: it belongs to the function's caller
  %s = tensor.extract_slice %x[2] [4] [1] : !v to tensor<4xf32>
  %t = linalg.exp ins(%s : tensor<4xf32>) outs(%s : tensor<4xf32>) -> tensor<4xf32>
  %r = tensor.insert_slice %t into %x[2] [4] [1] : tensor<4xf32> into !v
  return %r : !v
}

func.func @overwritten_init_of_another_result(%x: !v, %y: tensor<4xf32>) -> !v {
  %t = math.exp %x : !v
  %n = linalg.negf ins(%y : tensor<4xf32>) outs(%y : tensor<4xf32>) -> tensor<4xf32>
  %r = tensor.insert_slice %n into %t[2] [4] [1] : tensor<4xf32> into !v
  return %r : !v
}

func.func @leading_slice_is_expanded(%x: !v) -> tensor<2x3xf32> {
  %s = tensor.extract_slice %x[0] [6] [1] : !v to tensor<6xf32>
  %m = tensor.expand_shape %s [[0, 1]] output_shape [2, 3] : tensor<6xf32> into tensor<2x3xf32>
  %r = math.exp %m : tensor<2x3xf32>
  return %r : tensor<2x3xf32>
}
