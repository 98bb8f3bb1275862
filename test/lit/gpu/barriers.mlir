// A warp's buffer serves each of its trips, and each time that its loop is entered again. So a lane
// must not fill it for the next while another still reads it. Nothing else here needs a barrier.
// RUN: kiln run %s -s none --target=cuda-sim --function=entered_again
// RUN: kiln run %s -s none --target=cuda-sim --function=more_trips_than_warps

// All lanes read what the first wrote.
func.func private @through_a_buffer(%x: index) {
  %c0 = arith.constant 0 : index
  %buffer = memref.alloca() : memref<32xindex>
  scf.forall (%lane) in (32) {
    memref.store %x, %buffer[%lane] : memref<32xindex>
  } {kiln.map = "threads"}
  %y = memref.load %buffer[%c0] : memref<32xindex>
  %same = arith.cmpi eq, %x, %y : index
  cf.assert %same, "the value has changed"
  return
}

func.func @entered_again() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  scf.forall (%block) in (1) {
    scf.for %i = %c0 to %c3 step %c1 {
      scf.forall (%warp) in (2) {
        func.call @through_a_buffer(%i) : (index) -> ()
      } {kiln.map = "warps"}
    }
  } {kiln.map = "blocks"}
  return
}

func.func @more_trips_than_warps() {
  scf.forall (%block) in (1) {
    scf.forall (%warp) in (5) {
      func.call @through_a_buffer(%warp) : (index) -> ()
    } {kiln.map = "warps"}
  } {kiln.map = "blocks", kiln.threads = 64}
  return
}
