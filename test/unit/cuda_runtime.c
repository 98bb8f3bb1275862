// cuda_runtime.c: what a program keeps on the device from one call to the next, in the simulator.
#include "backends/runtime/cuda_device.h"
#include "backends/runtime/word_table.h"
#include "test/unit/support/compiled.h"

static const dtype i32 = {DTYPE_INT, 32};

// Divides each of `x` by the last of `y`.
static const char divide_text[] =
    "func.func @f(%y: memref<?xi32>, %x: memref<?xi32>) -> memref<?xi32> {\n"
    "  %c0 = arith.constant 0 : index\n"
    "  %n = memref.dim %x, %c0 : memref<?xi32>\n"
    "  %m = memref.dim %y, %c0 : memref<?xi32>\n"
    "  %last = affine.apply affine_map<(m) -> (m - 1)>(%m)\n"
    "  %z = memref.alloc(%n) : memref<?xi32>\n"
    "  scf.forall (%i) in (%n) {\n"
    "    %a = memref.load %x[%i] : memref<?xi32>\n"
    "    %b = memref.load %y[%last] : memref<?xi32>\n"
    "    %c = arith.divsi %a, %b : i32\n"
    "    memref.store %c, %z[%i] : memref<?xi32>\n"
    "  } {kiln.map = \"threads\"}\n"
    "  return %z : memref<?xi32>\n"
    "}\n";

static host_tensor first_of(int32_t *numbers, int64_t count) {
  return (host_tensor){i32, 1, .shape = {count}, .data = numbers};
}

static uint64_t bytes_held(const cpu_program *p) {
  return cuda_device_usage(cpu_program_device(p)).bytes;
}

START_TEST(arguments_may_start_at_one_address_and_differ_in_size) {
  fixture *f = fixture_parse(divide_text);
  cpu_program *p = compiled_simulated(f);
  int32_t numbers[] = {30, 3, 12};
  host_tensor z;
  compiled_call(f, p, (host_tensor[]){first_of(numbers, 2), first_of(numbers, 3)}, &z);
  ck_assert_int_eq(memcmp(z.data, ((int32_t[]){10, 1, 4}), 3 * sizeof(int32_t)), 0);
  compiled_call(f, p, (host_tensor[]){first_of(numbers, 3), first_of(numbers, 2)}, &z);
  ck_assert_int_eq(memcmp(z.data, ((int32_t[]){2, 0}), 2 * sizeof(int32_t)), 0);
  cpu_program_destroy(p);
}
END_TEST

START_TEST(a_failed_call_leaves_no_failure_and_no_buffer_behind) {
  fixture *f = fixture_parse(divide_text);
  cpu_program *p = compiled_simulated(f);
  int32_t x[] = {30, 3}, y = 0;
  host_tensor arguments[] = {first_of(&y, 1), first_of(x, 2)}, z;
  for (int i = 0; i < 3; i++)
    ck_assert_int_eq(cpu_program_call(p, arguments, &z, NULL), KILN_REFUSED);
  ck_assert_str_eq(fixture_error(f), "10:10: division by zero in 'arith.divsi'");
  y = 3;
  compiled_call(f, p, arguments, &z);
  ck_assert_int_eq(memcmp(z.data, ((int32_t[]){10, 1}), sizeof x), 0);
  ck_assert_uint_eq(bytes_held(p), sizeof y + 2 * sizeof x);
  cpu_program_destroy(p);
}
END_TEST

START_TEST(buffers_of_sizes_that_do_not_recur_are_freed) {
  enum { MOST = 100 };
  fixture *f = fixture_parse(divide_text);
  cpu_program *p = compiled_simulated(f);
  int32_t x[MOST] = {0}, y = 1;
  host_tensor z;
  for (int64_t count = MOST; count > 1; count--)
    compiled_call(f, p, (host_tensor[]){first_of(&y, 1), first_of(x, count)}, &z);
  ck_assert_uint_lt(bytes_held(p), sizeof x);
  cpu_program_destroy(p);
}
END_TEST

static void remove_if_odd(void *table, word_entry *entry) {
  if (entry->key % 2) word_table_remove(table, entry);
}

START_TEST(a_table_finds_the_newest_entry_of_a_key_as_it_grows) {
  enum { KEYS = 100, ENTRIES = 3 * KEYS };
  word_table table = {0};
  word_entry entries[ENTRIES];
  for (size_t i = 0; i < ENTRIES; i++) {
    entries[i].key = i / 3;
    word_table_add(&table, &entries[i]);
  }
  word_table_each(&table, remove_if_odd, &table);
  for (size_t i = ENTRIES; i--;) {
    bool is_kept = entries[i].key % 2 == 0;
    ck_assert_ptr_eq(word_table_find(&table, entries[i].key), is_kept ? &entries[i] : NULL);
    if (is_kept) word_table_remove(&table, &entries[i]);
  }
  ck_assert_uint_eq(table.count, 0);
  word_table_destroy(&table);
}
END_TEST
