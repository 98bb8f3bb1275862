// sim_faults.c: what the simulator runs and what it reports, on kernels that are written by hand.
// Most findings come with the nearest kernel that is right.
#include "test/unit/support/main.h"
#include "test/unit/support/simulated.h"

#define RUNS(...) ck_assert_str_eq(SIMULATE(__VA_ARGS__)->error, "")
#define FINDS(wanted, ...)                                                                         \
  do {                                                                                             \
    const char *error = SIMULATE(__VA_ARGS__)->error;                                              \
    ck_assert_msg(strstr(error, wanted), "the error is '%s'", error);                              \
  } while (0)

#define OUTPUT(value) " %own = getelementptr i32, ptr %out, i32 %t store i32 " value ", ptr %own "
#define WRITE_OWN                                                                                  \
  " %w = getelementptr i32, ptr addrspace(3) %s, i32 %t store i32 %t, ptr addrspace(3) %w "
#define READ_OTHER(bits)                                                                           \
  " %o = xor i32 %t, " #bits " %r = getelementptr i32, ptr addrspace(3) %s, i32 %o "               \
  "%x = load i32, ptr addrspace(3) %r %v = add i32 %x, %b " OUTPUT("%v")
#define WARP_BAR " call void $bar.warp.sync(i32 -1) "
#define IF(condition, body)                                                                        \
  " %c = icmp " condition " br i1 %c, label %yes, label %end yes: " body " br label %end end: "
#define READ_AT(type, base, space, offset, alignment)                                              \
  "%d = add i32 %b, " #offset " %p = getelementptr i8, ptr " space " " base ", i32 %d "            \
  "%v = load volatile " type ", ptr " space " %p, align " #alignment

// Races in shared memory

START_TEST(a_barrier_passes_values_between_threads) {
  const simulated_run *run = SIMULATE(WRITE_OWN "BAR" READ_OTHER(1023), 1024);
  ck_assert_str_eq(run->error, "");
  for (unsigned t = 0; t < 1024; t++) ck_assert_uint_eq(run->out[t], t ^ 1023);
}
END_TEST

#define ZERO_OWN                                                                                   \
  " %z = getelementptr i32, ptr addrspace(3) %s, i32 %t store i32 0, ptr addrspace(3) %z BAR "

START_TEST(a_race_is_found_whichever_access_runs_first) {
  const simulated_run *run = SIMULATE(ZERO_OWN WRITE_OWN READ_OTHER(32), 64);
  ck_assert_int_eq(run->code, CUDA_LAUNCH_FAILED);
  ck_assert_str_eq(
      run->error,
      "race: write of 4 bytes at offset 128 of the 4096 bytes of shared memory, with no "
      "barrier since the read by thread 0 (kernel k, block 0, thread 32)");
  FINDS("since the write by thread 0 (kernel k, block 0, thread 32)",
        WRITE_OWN IF("uge i32 %t, 32", READ_OTHER(32)), 64);
  FINDS("race: write of 4 bytes at offset 0", "store i32 %t, ptr addrspace(3) %s");
}
END_TEST

START_TEST(a_warp_barrier_orders_only_its_warp) {
  RUNS(WRITE_OWN WARP_BAR READ_OTHER(31), 64);
  FINDS("race", ZERO_OWN WRITE_OWN READ_OTHER(31), 64);
  FINDS("race", ZERO_OWN WRITE_OWN WARP_BAR READ_OTHER(32), 64);
}
END_TEST

#define HALVES_BAR " %h = and i32 %t, 16 %m = shl i32 65535, %h call void $bar.warp.sync(i32 %m) "

START_TEST(a_barrier_of_some_lanes_orders_only_those) {
  RUNS(WRITE_OWN HALVES_BAR READ_OTHER(15));
  FINDS("race", WRITE_OWN HALVES_BAR READ_OTHER(16));
  // Lane t ^ 17 meets t ^ 1 first, which then meets t.
  RUNS(WRITE_OWN
       "%l = and i32 %t, 15 %n = shl i32 65537, %l call void $bar.warp.sync(i32 %n)" HALVES_BAR
           READ_OTHER(17));
}
END_TEST

START_TEST(a_shuffle_orders_no_memory) {
  FINDS("race",
        WRITE_OWN "call i32 $shfl.sync.bfly.i32(i32 -1, i32 %t, i32 1, i32 31)" READ_OTHER(1));
}
END_TEST

START_TEST(later_reads_do_not_hide_that_of_another_warp) {
  FINDS("since the read by thread 0 (kernel k, block 0, thread 63)",
        ZERO_OWN "%v = load volatile i32, ptr addrspace(3) %s" WARP_BAR IF(
            "eq i32 %t, 63", "store i32 1, ptr addrspace(3) %s"),
        64);
}
END_TEST

START_TEST(neighbouring_bytes_do_not_race_but_overlapping_ones_do) {
#define WRITE_BYTE                                                                                 \
  " %p = getelementptr i8, ptr addrspace(3) %s, i32 %t store i8 1, ptr addrspace(3) %p "
  RUNS(WRITE_BYTE);
  FINDS("since the write by thread 28",
        WRITE_BYTE IF("eq i32 %t, 31", "%q = getelementptr i8, ptr addrspace(3) %s, i32 28 "
                                       "%v = load i32, ptr addrspace(3) %q" OUTPUT("%v")));
}
END_TEST

START_TEST(a_narrow_access_meets_the_wide_ones_before_it) {
  FINDS("read of 1 byte at offset 29 of the 4096 bytes of shared memory, with no barrier since the "
        "write by thread 1",
        "%w = getelementptr i128, ptr addrspace(3) %s, i32 %t store i128 1, ptr addrspace(3) %w" IF(
            "eq i32 %t, 2", READ_AT("i8", "%s", "addrspace(3)", 29, 1)));
}
END_TEST

START_TEST(an_unwritten_read_gives_way_to_its_cause_but_not_to_its_effect) {
  FINDS("race", WRITE_OWN READ_OTHER(1));
  FINDS("never written",
        READ_OTHER(1) "%p = getelementptr i32, ptr %out, i32 %v store i32 0, ptr %p");
}
END_TEST

START_TEST(what_was_never_written_may_be_copied) {
  RUNS("%v = load <2 x i32>, ptr addrspace(3) %s %x = extractelement <2 x i32> %v, i32 1" OUTPUT(
      "%x"));
}
END_TEST

START_TEST(a_choice_between_a_local_and_a_constant_stays_generic) {
  const simulated_run *run =
      SIMULATE("%a = alloca i32 store volatile i32 5, ptr %a %c = trunc i32 %t to i1 "
               "%p = select i1 %c, ptr %a, ptr getelementptr (i8, ptr @c, i64 4) "
               "%v = load volatile i32, ptr %p" OUTPUT("%v"),
               .globals = "@c = constant [2 x i32] [i32 7, i32 8]");
  ck_assert_mem_eq(run->out, ((uint32_t[]){8, 5}), 8);
}
END_TEST

START_TEST(shared_memory_starts_unwritten_in_each_block) {
  FINDS("never written: read of 4 bytes at offset 128", WRITE_OWN "BAR" READ_OTHER(32));
  FINDS("never written: read of 4 bytes at offset 4 of the 4096 bytes of shared memory (kernel k, "
        "block 1, thread 0)",
        IF("eq i32 %b, 0", WRITE_OWN) "BAR" READ_OTHER(1), .blocks = 2);
}
END_TEST

// Global memory

START_TEST(blocks_are_never_ordered) {
  FINDS("race: write of 4 bytes at offset 0 of the 8192-byte buffer in parameter 0, and a write by "
        "thread 0 of block 1 (kernel k, block 2, thread 0)",
        "BAR" IF("ne i32 %b, 0", OUTPUT("%t")) "BAR", .blocks = 3);
  RUNS(OUTPUT("%t") "BAR %v = load volatile i32, ptr %out");
  FINDS("race", OUTPUT("%t") "%v = load volatile i32, ptr %out");
}
END_TEST

START_TEST(atomics_race_only_with_plain_accesses) {
  const simulated_run *run = SIMULATE("atomicrmw add ptr %out, i32 %t monotonic", 64, 3);
  ck_assert_str_eq(run->error, "");
  ck_assert_uint_eq(run->out[0], 3 * 63 * 64 / 2 - 1); // It starts as all ones.
  FINDS("since the atomic update by thread 0",
        "atomicrmw add ptr %out, i32 1 monotonic" IF("eq i32 %t, 31",
                                                     "%v = load volatile i32, ptr %out"));
}
END_TEST

START_TEST(an_input_cannot_be_written) {
  FINDS("read-only memory: write of 4 bytes at offset 0 of the 8192-byte buffer in parameter 1",
        "store volatile i32 0, ptr %in", 1);
  FINDS("read-only memory: write of 4 bytes at offset 0 of the 4-byte buffer of the module",
        "store volatile i32 0, ptr @c", 1, .globals = "@c = constant i32 7");
}
END_TEST

START_TEST(constants_and_functions_of_the_module_work) {
  const simulated_run *run = SIMULATE(
      "%x = call i32 @look_up(i32 %t) %v = call i32 @twice(i32 %x)" OUTPUT("%v"), 3,
      .globals = "@c = constant [3 x i32] [i32 7, i32 8, i32 9] "
                 "define i32 @twice(i32 %x) noinline { %y = shl i32 %x, 1 ret i32 %y } "
                 "define i32 @look_up(i32 %i) noinline { %p = getelementptr i32, ptr @c, i32 %i "
                 "%x = load i32, ptr %p ret i32 %x }");
  ck_assert_mem_eq(run->out, ((uint32_t[]){14, 16, 18}), 12);
}
END_TEST

START_TEST(sixteen_bit_floats_convert_on_any_host) {
  const simulated_run *run = SIMULATE(
      "%x = uitofp i32 %t to double %y = fadd double %x, 257.0 %z = fptrunc double %y to float "
      "%h = fptrunc double %y to half %g = fptrunc float %z to bfloat store half %h, ptr %out "
      "%q = getelementptr i16, ptr %out, i32 1 store bfloat %g, ptr %q",
      1);
  ck_assert_uint_eq(run->out[0], 0x43805c04);
}
END_TEST

// Addresses

START_TEST(every_space_has_bounds) {
  RUNS(READ_AT("i64", "%in", "", 8184, 4));
  const simulated_run *run = SIMULATE(READ_AT("i64", "%in", "", 8188, 4));
  ck_assert_int_eq(run->code, CUDA_ILLEGAL_ADDRESS);
  ck_assert_str_eq(run->error,
                   "out of bounds: read of 8 bytes at offset 8188 of the 8192-byte buffer "
                   "in parameter 1 (kernel k, block 0, thread 0)");
  FINDS("out of bounds: read of 1 byte at offset -1000000 of",
        READ_AT("i8", "%in", "", -1000000, 1));
  FINDS("out of bounds: write of 4 bytes at offset 100 of the 100 bytes of shared memory",
        WRITE_OWN, .shared_bytes = 100);
  FINDS("out of bounds: read of 4 bytes at offset 40 of a 40-byte local buffer",
        "%a = alloca [10 x i32] " READ_AT("i32", "%a", "", 40, 4));
}
END_TEST

START_TEST(each_thread_has_its_own_local_memory) {
  const simulated_run *run = SIMULATE("%a = alloca [4 x i32] %p = getelementptr i32, ptr %a, i32 "
                                      "%b store volatile i32 %t, ptr %p BAR "
                                      "%v = load volatile i32, ptr %p" OUTPUT("%v"));
  for (unsigned t = 0; t < 32; t++) ck_assert_uint_eq(run->out[t], t);
}
END_TEST

START_TEST(alignment_is_that_of_the_instruction_that_ptx_gets) {
  RUNS(READ_AT("<4 x float>", "%in", "", 4, 4));
  RUNS(READ_AT("<8 x float>", "%in", "", 16, 32));
  const simulated_run *run = SIMULATE(READ_AT("<4 x float>", "%in", "", 8, 16));
  ck_assert_int_eq(run->code, CUDA_MISALIGNED_ADDRESS);
  ck_assert_ptr_nonnull(strstr(run->error, "needs a multiple of 16"));
  FINDS("needs a multiple of 8", READ_AT("<4 x float>", "%in", "", 4, 8));
  // The code generator makes one load of these two.
  FINDS("misaligned: read of 8 bytes at offset 4",
        "%p = getelementptr i32, ptr %in, i32 %t %q = getelementptr i32, ptr %p, i32 1 "
        "%x = load i32, ptr %p, align 8 %y = load i32, ptr %q %v = add i32 %x, %y" OUTPUT("%v"));
}
END_TEST

START_TEST(other_addresses_are_never_followed) {
  FINDS("not a device address: read of 4 bytes",
        "%p = inttoptr i64 94000000000000 to ptr %v = load volatile i32, ptr %p");
  FINDS("null pointer", "%p = inttoptr i32 %b to ptr %v = load volatile i32, ptr %p");
  FINDS("wrong address space",
        "%i = ptrtoint ptr %in to i64 %p = inttoptr i64 %i to ptr addrspace(3) "
        "%v = load volatile i32, ptr addrspace(3) %p");
}
END_TEST

#define HEAP .globals = "declare ptr @malloc(i64) declare void @free(ptr)"
#define TAKE "%p = call ptr @malloc(i64 12) store volatile i32 %t, ptr %p BAR "

START_TEST(the_heap_is_checked) {
  const simulated_run *run =
      SIMULATE(TAKE "%v = load volatile i32, ptr %p call void @free(ptr %p)" OUTPUT("%v"), HEAP);
  ck_assert_str_eq(run->error, "");
  for (unsigned t = 0; t < 32; t++) ck_assert_uint_eq(run->out[t], t);
  FINDS("freed memory: read", TAKE "call void @free(ptr %p) %v = load volatile i32, ptr %p", HEAP);
  FINDS("not a live result of 'malloc'", TAKE "call void @free(ptr %p) call void @free(ptr %p)",
        HEAP);
  FINDS("offset 12 of the 12-byte buffer from the heap",
        TAKE "%q = getelementptr i32, ptr %p, i32 3 store i32 0, ptr %q", HEAP);
  run = SIMULATE("%p = call ptr @malloc(i64 3000000) %n = icmp eq ptr %p, null "
                 "%v = zext i1 %n to i32" OUTPUT("%v"),
                 HEAP);
  ck_assert_mem_eq(run->out, ((uint32_t[]){0, 0, 1}), 12);
}
END_TEST

START_TEST(copies_and_fills_are_checked) {
  const simulated_run *run = SIMULATE(
      "call void @llvm.memcpy.p0.p0.i64(ptr align 8 %out, ptr align 8 %in, i64 16, i1 false) "
      "%p = getelementptr i32, ptr %out, i32 1 "
      "call void @llvm.memmove.p0.p0.i64(ptr align 4 %p, ptr align 4 %out, i64 16, i1 false) "
      "call void @llvm.memset.p0.i64(ptr %out, i8 1, i64 3, i1 false)",
      1);
  ck_assert_mem_eq(run->out, ((uint32_t[]){0x10101, 0, 1, 2, 3}), 20);
  FINDS("out of bounds", "call void @llvm.memset.p0.i64(ptr %out, i8 1, i64 8193, i1 false)", 1);
}
END_TEST

// Divergence

#define EITHER(condition, yes, no)                                                                 \
  " %c = icmp " condition " br i1 %c, label %yes, label %no yes: " yes " br label %end no: " no    \
  " br label %end end: "

START_TEST(all_threads_must_reach_the_same_barrier) {
  FINDS("divergent block barrier: thread 40 has ended without it (kernel k, block 0, thread 0)",
        IF("ult i32 %t, 40", "BAR"), 64);
  FINDS("divergent block barrier: thread 32 waits at another block barrier",
        EITHER("ult i32 %t, 32", "BAR", "BAR"), 64);
  FINDS("divergent warp barrier: thread 5 waits at a block barrier",
        IF("ult i32 %t, 5", WARP_BAR) "BAR");
  RUNS(IF("ult i32 %t, 32", WARP_BAR) "BAR", 64);
}
END_TEST

#define SHUFFLE(mask) " %v = call i32 $shfl.sync.down.i32(i32 " #mask ", i32 %t, i32 1, i32 31) "

START_TEST(a_shuffle_needs_the_lanes_that_it_names_and_reads) {
  FINDS("divergent shuffle: thread 16 has ended", IF("ult i32 %t, 16", SHUFFLE(-1)));
  FINDS("a shuffle reads lane 16, which takes no part (kernel k, block 0, thread 15)",
        IF("ult i32 %t, 16", SHUFFLE(65535)));
  FINDS("the mask 0x0000ffff of a shuffle leaves out its own lane", SHUFFLE(65535));
  FINDS("thread 1 has the mask 0x00000003, not 0xffffffff",
        "%c = icmp eq i32 %t, 1 %m = select i1 %c, i32 3, i32 -1 call void $bar.warp.sync(i32 %m)");
}
END_TEST

START_TEST(a_thread_that_reports_a_failure_may_leave_early) {
  RUNS(EITHER("eq i32 %t, 3", "cmpxchg ptr %out, i32 0, i32 1 monotonic monotonic",
              WRITE_OWN SHUFFLE(-1) "BAR %r = getelementptr i32, ptr addrspace(3) %s, i32 3 "
                                    "%x = load volatile i32, ptr addrspace(3) %r"));
}
END_TEST

START_TEST(traps_are_reported) {
  FINDS("reached 'trap' (kernel k, block 0, thread 7)",
        IF("eq i32 %t, 7", "call void @llvm.trap()"));
  FINDS("reached 'unreachable'", "unreachable after:");
}
END_TEST

// Shuffles and votes

#define SHUFFLED(mode, b, c)                                                                       \
  SIMULATE("%r = call {i32, i1} $shfl.sync." mode ".i32p(i32 -1, i32 %t, i32 " #b ", i32 " #c ") " \
           "%x = extractvalue {i32, i1} %r, 0 %in_range = extractvalue {i32, i1} %r, 1 "           \
           "%v = select i1 %in_range, i32 %x, i32 -1" OUTPUT("%v"),                                \
           64)                                                                                     \
      ->out

// 6144 makes segments of 8 lanes.
START_TEST(shuffles_stay_in_their_segments) {
  const uint32_t *out = SHUFFLED("up", 3, 6144);
  for (unsigned t = 0; t < 64; t++) ck_assert_uint_eq(out[t], t % 8 < 3 ? -1U : t - 3);
  out = SHUFFLED("down", 3, 6175);
  for (unsigned t = 0; t < 64; t++) ck_assert_uint_eq(out[t], t % 8 > 4 ? -1U : t + 3);
  out = SHUFFLED("bfly", 9, 6175);
  for (unsigned t = 0; t < 64; t++) ck_assert_uint_eq(out[t], t & 8 ? t ^ 9 : -1U);
  out = SHUFFLED("idx", 13, 6175);
  for (unsigned t = 0; t < 64; t++) ck_assert_uint_eq(out[t], t / 8 * 8 + 5);
  out = SIMULATE(SHUFFLE(-1) OUTPUT("%v"))->out;
  for (unsigned t = 0; t < 32; t++) ck_assert_uint_eq(out[t], t < 31 ? t + 1 : t);
}
END_TEST

START_TEST(a_ballot_has_a_bit_for_each_lane) {
  const uint32_t *out =
      SIMULATE("%c = icmp ult i32 %t, 37 %bits = call i32 $vote.ballot.sync(i32 -1, i1 %c) "
               "%all = call i1 $vote.all.sync(i32 -1, i1 %c) "
               "%v = select i1 %all, i32 1000, i32 %bits" OUTPUT("%v"),
               64)
          ->out;
  for (unsigned t = 0; t < 64; t++) ck_assert_uint_eq(out[t], t < 32 ? 1000 : 31);
}
END_TEST

// Asynchronous copies

// Copies 16 bytes to the same place in shared memory; `n` tells the names apart.
#define PLACES(n, first)                                                                           \
  " %i" #n " = add i32 %t, " #first " %g" #n " = getelementptr i128, ptr %in, i32 %i" #n " %f" #n  \
  " = addrspacecast ptr %g" #n " to ptr addrspace(1) "                                             \
  "%d" #n " = getelementptr i128, ptr addrspace(3) %s, i32 %i" #n " "
#define COPY(n, first)                                                                             \
  PLACES(n, first)                                                                                 \
  "call void $cp.async.cg.shared.global.16(ptr addrspace(3) %d" #n ", ptr addrspace(1) %f" #n ") "
#define COMMIT " call void $cp.async.commit.group() "
#define WAIT(n) " call void $cp.async.wait.group(i32 " #n ") "
#define USE(n) " %v = load i32, ptr addrspace(3) %d" #n OUTPUT("%v")

START_TEST(a_copy_lands_when_its_group_is_waited_for) {
  const simulated_run *run = SIMULATE(COPY(0, 0) COMMIT COPY(1, 32) COMMIT WAIT(1) USE(0));
  ck_assert_str_eq(run->error, "");
  for (unsigned t = 0; t < 32; t++) ck_assert_uint_eq(run->out[t], 4 * t);
  FINDS("copy in flight: read of 4 bytes at offset 512 of the 4096 bytes of shared memory, before "
        "thread 0 has waited for its cp.async",
        COPY(0, 0) COMMIT COPY(1, 32) COMMIT WAIT(1) USE(1));
  RUNS(COPY(0, 0) COMMIT COMMIT WAIT(1) USE(0));
  FINDS("copy in flight", COPY(0, 0) WAIT(0) USE(0));
  FINDS("copy in flight", COPY(0, 0) COMMIT "BAR" USE(0));
  RUNS(COPY(0, 0) "call void $cp.async.wait.all()" USE(0));
}
END_TEST

START_TEST(another_threads_copy_needs_the_wait_and_then_a_barrier) {
  RUNS(COPY(0, 0) COMMIT WAIT(0) "BAR" READ_OTHER(31));
  FINDS("race", COPY(0, 0) COMMIT "BAR" WAIT(0) "%v = load volatile i32, ptr addrspace(3) %s");
  FINDS("race: cp.async of 16 bytes", ZERO_OWN READ_OTHER(31) COPY(0, 0));
  FINDS("copy in flight: cp.async", COPY(0, 0) COMMIT COPY(1, 0));
}
END_TEST

#define SIZED(first, size)                                                                         \
  " %g = getelementptr i8, ptr %in, i32 " #first " %f = addrspacecast ptr %g to ptr addrspace(1) " \
  "call void $cp.async.ca.shared.global.8.s(ptr addrspace(3) %s, ptr addrspace(1) %f, i32 " #size  \
  ") call void $cp.async.wait.all() %v = load i64, ptr addrspace(3) %s store i64 %v, ptr %out"

START_TEST(a_short_source_is_filled_with_zeros) {
  ck_assert_mem_eq(SIMULATE(SIZED(8184, 4), 1)->out, ((uint32_t[]){2046, 0}), 8);
  ck_assert_mem_eq(SIMULATE(SIZED(9000, 0), 1)->out, ((uint32_t[]){0, 0}), 8);
  FINDS("out of bounds: cp.async of 1 byte", SIZED(8192, 1), 1);
  FINDS("needs a multiple of 8", SIZED(4, 4), 1);
  FINDS("a cp.async of 8 bytes has a source of 9", SIZED(0, 9), 1);
}
END_TEST

// Modules and launches

START_TEST(what_is_not_modelled_is_refused) {
  const simulated_run *run = SIMULATE("call i32 $read.ptx.sreg.clock()");
  ck_assert_int_eq(run->code, CUDA_INVALID_IMAGE);
  ck_assert_str_eq(
      run->error,
      "kernel k uses 'llvm.nvvm.read.ptx.sreg.clock', which the simulator does not model");
  FINDS("uses inline assembly", "call void asm sideeffect \"membar.gl;\", \"\"()");
  FINDS("uses a fence", "fence seq_cst");
  FINDS("uses 'puts'", "call i32 @puts(ptr %in)", .globals = "declare i32 @puts(ptr)");
  FINDS("a dynamic size", "%a = alloca i32, i32 %t store volatile i32 0, ptr %a");
  FINDS("static shared memory", "store i32 0, ptr addrspace(3) @g",
        .globals = "@g = addrspace(3) global i32 undef");
  FINDS("barrier 0 alone", "call void $barrier.cta.sync.all(i32 1)");
  FINDS("a GPU allows 524288", "%a = alloca [600000 x i8] " READ_AT("i8", "%a", "", 0, 1));
}
END_TEST

static int launch_with(cuda_handle function, unsigned threads, unsigned shared_bytes,
                       cuda_address buffer) {
  return cuda_simulator()->launch(function, 1, 1, 1, threads, 1, 1, shared_bytes, NULL,
                                  (void *[]){&buffer}, NULL);
}

START_TEST(launches_have_the_drivers_limits) {
  FINDS("has 1025 threads, but a block has 1 to 1024", "", 1025);
  const cuda_driver *driver = simulated_begin();
  cuda_handle module, f;
  cuda_address buffer;
  ck_assert_int_eq(
      simulated_load("define ptx_kernel void @k(ptr align 256 %p) \"nvvm.reqntid\"=\"64\" "
                     "{ %v = load volatile i32, ptr %p ret void }",
                     &module),
      CUDA_OK);
  ck_assert_int_eq(driver->get_function(&f, module, "other"), CUDA_NOT_FOUND);
  ck_assert_int_eq(driver->get_function(&f, module, "k"), CUDA_OK);
  ck_assert_int_eq(driver->allocate(&buffer, 64), CUDA_OK);
  ck_assert_int_eq(launch_with(f, 32, 0, buffer), CUDA_INVALID_VALUE);
  ck_assert_int_eq(launch_with(f, 64, 0, buffer + 16), CUDA_MISALIGNED_ADDRESS);
  ck_assert_int_eq(launch_with(f, 64, 48 << 10, buffer), CUDA_OK);
  ck_assert_int_eq(launch_with(f, 64, (48 << 10) + 1, buffer), CUDA_INVALID_VALUE);
  ck_assert_int_eq(driver->set_attribute(f, CUDA_FUNCTION_MAX_DYNAMIC_SHARED, (163 << 10) + 1),
                   CUDA_INVALID_VALUE);
  ck_assert_int_eq(driver->set_attribute(f, CUDA_FUNCTION_MAX_DYNAMIC_SHARED, 163 << 10), CUDA_OK);
  ck_assert_int_eq(launch_with(f, 64, 163 << 10, buffer), CUDA_OK);

  _Alignas(256) char host[128];
  ck_assert_int_eq(launch_with(f, 64, 0, (uintptr_t)host), CUDA_ILLEGAL_ADDRESS);
  ck_assert_int_eq(launch_with(f, 64, 0, buffer), CUDA_OK); // A fault leaves no trace.
  ck_assert_int_eq(driver->download(host, buffer + 1, 64, NULL), CUDA_INVALID_VALUE);
  ck_assert_int_eq(driver->release(buffer), CUDA_OK);
  ck_assert_int_eq(driver->release(buffer), CUDA_INVALID_VALUE);
  ck_assert_ptr_nonnull(strstr(simulated_error(launch_with(f, 64, 0, buffer)), "freed memory"));
  simulated_end();
  ck_assert_int_ne(driver->allocate(&buffer, 64), CUDA_OK); // There is no context.
}
END_TEST

START_TEST(an_image_must_be_bitcode) {
  const struct {
    uint64_t size;
    char bytes[16];
  } ptx = {12, ".version 7.8"};
  cuda_handle module;
  ck_assert_int_eq(simulated_begin()->load_module(&module, ptx.bytes), CUDA_INVALID_IMAGE);
  simulated_end();
}
END_TEST

START_TEST(addresses_are_reused_only_long_after_their_release) {
  const cuda_driver *driver = simulated_begin();
  cuda_address first, next = 0;
  ck_assert_int_eq(driver->allocate(&first, 1), CUDA_OK);
  int code = driver->release(first), count = 0;
  for (; !code && next != first && count < 100000; count++)
    if (!(code = driver->allocate(&next, 1))) code = driver->release(next);
  ck_assert_int_eq(code, CUDA_OK);
  ck_assert(count > 10000 && count < 100000);
  simulated_end();
}
END_TEST
