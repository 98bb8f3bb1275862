// RUN: refuses-each %s | FileCheck %s

!m = memref<4x6xf32>
!gaps = memref<4x6xf32, strided<[8, 1]>>

memref.global "private" @table : memref<2xf32> = dense<1.0>

// CHECK: needs a static, row-major memref type
memref.global @dynamic : memref<?xf32>
// CHECK: expected 'dense' or 'dense_resource', found '1.0'
memref.global @scalar : memref<2xf32> = 1.0
// CHECK: needs an initial value of the type tensor<2xf32>
"memref.global"() {sym_name = "other", type = memref<2xf32>, initial_value = dense<1> : tensor<2xi32>} : () -> ()

func.func @main(%m: !m, %gaps: !gaps, %i: index) {
  // CHECK: supports only the row-major layout
  memref.alloc() : !gaps
  // CHECK: needs an operand for each dynamic entry of the shape: 0, but has 1
  memref.alloc(%i) : !m
  // CHECK: needs an alignment that is a power of two
  memref.alloca() {alignment = 24} : !m
  // CHECK: names @absent, which is no 'memref.global'
  memref.get_global @absent : !m
  // CHECK: needs the result to be memref<2xf32>, but it is memref<4x6xf32>
  memref.get_global @table : !m
  // CHECK: needs f32 as operand 0, but has index
  memref.store %i, %m[%i, %i] : !m
  // CHECK: needs memref<4x5xf32> to have the shape [4, 6]
  %a = memref.alloca() : memref<4x5xf32> memref.copy %m, %a : !m to memref<4x5xf32>
  // CHECK: needs a locality from 0 to 3
  memref.prefetch %m[%i, %i], read, locality<4>, data : !m
  // CHECK: 'localityHint' is out of range
  memref.prefetch %m[%i, %i], read, locality<4294967296>, data : !m

  // CHECK: needs memref<4x6xf32, strided<[8, 1]>> to have the strides [6, 1] and the offset 0
  memref.cast %m : !m to !gaps
  // CHECK: cannot change the memory space
  memref.cast %m : !m to memref<4x6xf32, 3>
  // CHECK: needs memref<2x6xf32> to have the strides [6, 1] and the offset 6
  memref.subview %m[1, 0] [2, 6] [1, 1] : !m to memref<2x6xf32>
  // CHECK: needs memref<2x3xf32> to have the strides [6, 1] and the offset 0
  memref.subview %m[0, 0] [2, 3] [1, 1] : !m to memref<2x3xf32>
  // CHECK: cannot merge group 0 of memref<4x6xf32, strided<[8, 1]>>, which is not contiguous
  memref.collapse_shape %gaps [[0, 1]] : !gaps into memref<24xf32, strided<[1]>>
  // CHECK: needs memref<2x2x6xf32> to have the strides [16, 8, 1] and the offset 0
  memref.expand_shape %gaps [[0, 1], [2]] output_shape [2, 2, 6] : !gaps into memref<2x2x6xf32>
  // CHECK: needs memref<4xf32> to have the shape [?]
  memref.reinterpret_cast %m to offset: [0], sizes: [%i], strides: [1] : !m to memref<4xf32>
  // CHECK: needs memref<4xf32> to have the strides [1] and the offset ?
  memref.reinterpret_cast %m to offset: [%i], sizes: [4], strides: [1] : !m to memref<4xf32>
  // CHECK: needs a static, row-major memref type
  "builtin.module"() ({ "memref.global"() {sym_name = "g", type = f32} : () -> () }) : () -> ()
  return
}
