func.func @main(%x: memref<16384xf32>) -> memref<16384xf32> {
  %y = memref.alloc() : memref<16384xf32>
  scf.forall (%block) in (2) {
    %staged = memref.alloc() : memref<16384xf32>
    scf.forall (%i) in (128) {
      %j = affine.apply affine_map<(b, i) -> (b * 128 + i)>(%block, %i)
      %a = memref.load %x[%j] : memref<16384xf32>
      memref.store %a, %staged[%i] : memref<16384xf32>
      %b = memref.load %staged[%i] : memref<16384xf32>
      memref.store %b, %y[%j] : memref<16384xf32>
    } {kiln.map = "threads"}
    memref.dealloc %staged : memref<16384xf32>
  } {kiln.map = "blocks"}
  return %y : memref<16384xf32>
}
