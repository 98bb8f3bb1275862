// arena.c: how much memory an arena takes.
#include "test/unit/support/fixture.h"

START_TEST(large_blocks_between_small_ones_waste_little) {
  enum { BLOCKS = 48, BYTES = 2 << 20 };
  arena memory = {0};
  for (int i = 0; i < BLOCKS; i++) {
    arena_allocate(&memory, BYTES, 1);
    arena_allocate(&memory, 1, 1);
  }
  ck_assert_uint_lt(memory.reserved, (size_t)BLOCKS * BYTES * 3 / 2);
  arena_destroy(&memory);
}
END_TEST
