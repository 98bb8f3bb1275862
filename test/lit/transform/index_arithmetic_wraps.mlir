// A product of an index that is not negative can be, and need not divide back.
// RUN: %same %s -e 'func:canonicalize()' --input=i64=2305843009213693952
func.func @wrap(%x: i64) -> (i1, i1) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %n = arith.index_cast %x : i64 to index
  %m = arith.maxsi %n, %c0 : index
  %p = arith.muli %m, %c4 : index
  %a = arith.cmpi sge, %p, %c0 : index
  %q = arith.floordivsi %p, %c4 : index
  %b = arith.cmpi eq, %q, %m : index
  return %a, %b : i1, i1
}

// Nor is such a value divided or ordered as the sum that it would have been.
func.func @divided(%x: i64) -> (index, index, index, index) {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %c7 = arith.constant 7 : index
  %n = arith.index_cast %x : i64 to index
  %m = arith.maxsi %n, %c0 : index
  %p = arith.muli %m, %c4 : index
  %q = arith.floordivsi %p, %c4 : index
  %a = affine.apply affine_map<(d0) -> (d0 + 1)>(%q)
  %b = affine.apply affine_map<(d0) -> (d0 floordiv 2)>(%p)
  %c = affine.max affine_map<(d0) -> (d0, 0)>(%p)
  %r = arith.remsi %p, %c7 : index
  %d = affine.max affine_map<(d0) -> (d0, 0)>(%r)
  return %a, %b, %c, %d : index, index, index, index
}

func.func @greatest_index(%x: i64) -> (index, index) {
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %ones = arith.constant 0x7FFFFFFFFFFFFFFF : i64
  %y = arith.ori %x, %ones : i64
  %n = arith.index_cast %y : i64 to index
  %q = arith.ceildivsi %n, %c4 : index
  %a = affine.min affine_map<(d0) -> (d0, 10)>(%q)
  %next = arith.addi %n, %c1 : index
  %b = affine.min affine_map<(d0, d1) -> (d0, d1)>(%next, %n)
  return %a, %b : index, index
}

func.func @hashed_position(%x: i64) -> tensor<8xindex> {
  %odd = arith.constant 7046029254386353152 : index
  %c1024 = arith.constant 1024 : index
  %0 = tensor.generate {
  ^bb0(%i: index):
    %h = arith.muli %i, %odd : index
    %q = arith.floordivsi %h, %c1024 : index
    %m = affine.apply affine_map<(d0) -> (d0 mod 7)>(%q)
    tensor.yield %m : index
  } : tensor<8xindex>
  return %0 : tensor<8xindex>
}

// Three times the number wraps, though three times its remainder does not.
func.func @remainder_of_a_huge_number(%x: i64) -> index {
  %bits = arith.constant 0x5000000000000005 : i64
  %y = arith.ori %x, %bits : i64
  %n = arith.index_cast %y : i64 to index
  %0 = affine.apply affine_map<(d0) -> (d0 mod 14)>(%n)
  %1 = affine.apply affine_map<(d0) -> ((d0 * 3) floordiv 7)>(%0)
  return %1 : index
}
