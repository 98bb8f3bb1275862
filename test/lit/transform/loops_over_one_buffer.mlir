// The trips of an op on memrefs keep their order where one may read what another wrote, however the
// memrefs come to be one buffer. The strides alone would put the loops the other way round.
// RUN: %same %s -s none
#turn = {
  indexing_maps = [affine_map<(i, j) -> (2 - j, i)>, affine_map<(i, j) -> (j, i)>,
                   affine_map<(i, j) -> (i, j)>],
  iterator_types = ["parallel", "parallel"]
}

func.func @through_control_flow(%x: memref<3x3xf32>) -> memref<3x3xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %a = memref.alloc() : memref<3x3xf32>
  memref.copy %x, %a : memref<3x3xf32> to memref<3x3xf32>
  %first = memref.load %x[%c0, %c0] : memref<3x3xf32>
  %yes = arith.cmpf ord, %first, %first : f32
  %no = arith.cmpf uno, %first, %first : f32
  %branch = scf.if %yes -> memref<3x3xf32> {
    scf.yield %a : memref<3x3xf32>
  } else {
    scf.yield %x : memref<3x3xf32>
  }
  %swapped:2 = scf.for %i = %c0 to %c3 step %c1 iter_args(%p = %x, %q = %branch)
      -> (memref<3x3xf32>, memref<3x3xf32>) {
    scf.yield %q, %p : memref<3x3xf32>, memref<3x3xf32>
  }
  %in = scf.while (%p = %swapped#0) : (memref<3x3xf32>) -> memref<3x3xf32> {
    scf.condition(%no) %p : memref<3x3xf32>
  } do {
  ^bb0(%p: memref<3x3xf32>):
    scf.yield %x : memref<3x3xf32>
  }
  linalg.generic #turn ins(%in, %x : memref<3x3xf32>, memref<3x3xf32>) outs(%a : memref<3x3xf32>) {
  ^bb0(%turned: f32, %across: f32, %old: f32):
    %sum = arith.addf %turned, %across : f32
    linalg.yield %sum : f32
  }
  return %a : memref<3x3xf32>
}

func.func @through_a_fill_in_the_body(%x: memref<3x3xf32>) -> memref<3x3xf32> {
  %a = memref.alloc() : memref<3x3xf32>
  %last = memref.alloca() : memref<f32>
  %start = arith.constant 0.0 : f32
  memref.store %start, %last[] : memref<f32>
  linalg.generic #turn ins(%x, %x : memref<3x3xf32>, memref<3x3xf32>) outs(%a : memref<3x3xf32>) {
  ^bb0(%turned: f32, %across: f32, %old: f32):
    %before = memref.load %last[] : memref<f32>
    linalg.fill ins(%turned : f32) outs(%last : memref<f32>)
    linalg.yield %before : f32
  }
  return %a : memref<3x3xf32>
}
