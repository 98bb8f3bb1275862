// sim_counters.c: the simulator's sectors and bank conflicts, on patterns whose prices are known.
#include "core/support/strbuf.h"
#include "test/unit/support/main.h"
#include "test/unit/support/simulated.h"

static sim_launch_counts counts_of(simulated_kernel k) {
  const simulated_run *run = simulate(k);
  ck_assert_str_eq(run->error, "");
  return run->counts;
}

// Lane t reads at the byte `first + t * stride`.
static sim_launch_counts of_reads(int bytes, int alignment, int first, int stride) {
  strbuf body = {0};
  strbuf_printf(
      &body,
      "%%m = mul i32 %%t, %d %%o = add i32 %%m, %d %%p = getelementptr i8, ptr %%in, i32 %%o "
      "%%v = load volatile <%d x i8>, ptr %%p, align %d",
      stride, first, bytes, alignment);
  sim_launch_counts counts = counts_of((simulated_kernel){strbuf_text(&body)});
  strbuf_destroy(&body);
  return counts;
}

#define EXPECT_GLOBAL(counts, requests, moved, least)                                              \
  do {                                                                                             \
    sim_launch_counts got = counts;                                                                \
    ck_assert_uint_eq(got.traffic.global_requests, requests);                                      \
    ck_assert_uint_eq(got.traffic.sectors, moved);                                                 \
    ck_assert_uint_eq(got.least_sectors, least);                                                   \
  } while (0)

START_TEST(a_request_moves_each_sector_that_a_lane_touches) {
  EXPECT_GLOBAL(of_reads(4, 4, 0, 4), 1, 4, 4);
  EXPECT_GLOBAL(of_reads(4, 4, 4, 4), 1, 5, 5);
  EXPECT_GLOBAL(of_reads(4, 4, 0, 0), 1, 1, 1);
  EXPECT_GLOBAL(of_reads(4, 4, 0, 8), 1, 8, 8);
  EXPECT_GLOBAL(of_reads(4, 4, 0, 128), 1, 32, 32);
  EXPECT_GLOBAL(of_reads(1, 1, 0, 1), 1, 1, 1);
}
END_TEST

START_TEST(a_vector_is_as_many_requests_as_its_alignment_needs) {
  EXPECT_GLOBAL(of_reads(16, 16, 0, 16), 1, 16, 16);
  EXPECT_GLOBAL(of_reads(16, 4, 0, 16), 4, 64, 16);
  EXPECT_GLOBAL(of_reads(32, 32, 0, 32), 2, 64, 32);
  EXPECT_GLOBAL(of_reads(12, 16, 0, 16), 2, 32, 16);
}
END_TEST

START_TEST(the_least_counts_each_sector_once_in_each_direction) {
  EXPECT_GLOBAL(counts_of((simulated_kernel){"%v = load volatile i32, ptr %in", 96, 5}), 15, 15, 1);
  EXPECT_GLOBAL(
      counts_of((simulated_kernel){"%p = getelementptr i32, ptr %out, i32 %t "
                                   "%v = load volatile i32, ptr %p store i32 %t, ptr %p"}),
      2, 8, 8);
}
END_TEST

// Eight trips of `%i`. The body ends in the block `%next`.
#define LOOP(body)                                                                                 \
  "br label %loop loop: %i = phi i32 [0, %entry], [%j, %next] " body " br label %next next: "      \
  "%j = add i32 %i, 1 %more = icmp ult i32 %j, 8 br i1 %more, label %loop, label %done done: "
#define READ(row, column)                                                                          \
  " %p = getelementptr [32 x i32], ptr %in, i32 " row ", i32 " column                              \
  " %v = load volatile i32, ptr %p "

START_TEST(a_thread_for_each_row_moves_each_sector_eight_times) {
  EXPECT_GLOBAL(counts_of((simulated_kernel){LOOP(READ("%t", "%i"))}), 8, 256, 32);
  EXPECT_GLOBAL(counts_of((simulated_kernel){LOOP(READ("%i", "%t"))}), 8, 32, 32);
}
END_TEST

// Odd lanes read in odd trips. Their first reads are no request with those of the even lanes.
START_TEST(lanes_meet_only_in_the_same_trip) {
  EXPECT_GLOBAL(counts_of((simulated_kernel){
                    LOOP("%x = xor i32 %i, %t %skips = trunc i32 %x to i1 "
                         "br i1 %skips, label %next, label %read read:" READ("0", "%t"))}),
                8, 32, 4);
}
END_TEST

static uint64_t conflicts_of(int bytes, int stride) {
  strbuf body = {0};
  strbuf_printf(&body,
                "%%o = mul i32 %%t, %d %%p = getelementptr i8, ptr addrspace(3) %%s, i32 %%o "
                "store <%d x i8> zeroinitializer, ptr addrspace(3) %%p",
                stride, bytes);
  sim_traffic traffic =
      counts_of((simulated_kernel){strbuf_text(&body), .shared_bytes = 8192}).traffic;
  strbuf_destroy(&body);
  ck_assert_uint_eq(traffic.shared_requests, 1);
  return traffic.conflicts;
}

START_TEST(words_of_one_bank_take_turns) {
  ck_assert_uint_eq(conflicts_of(4, 4), 0);
  ck_assert_uint_eq(conflicts_of(4, 8), 1);
  ck_assert_uint_eq(conflicts_of(4, 128), 31);
  ck_assert_uint_eq(conflicts_of(4, 132), 0);
  ck_assert_uint_eq(conflicts_of(1, 1), 0);
  ck_assert_uint_eq(conflicts_of(2, 64), 15);
}
END_TEST

START_TEST(wide_accesses_conflict_within_a_half_or_a_quarter_of_the_warp) {
  ck_assert_uint_eq(conflicts_of(8, 8), 0);
  ck_assert_uint_eq(conflicts_of(8, 16), 2);
  ck_assert_uint_eq(conflicts_of(8, 136), 0);
  ck_assert_uint_eq(conflicts_of(16, 16), 0);
  ck_assert_uint_eq(conflicts_of(16, 32), 4);
  ck_assert_uint_eq(conflicts_of(16, 128), 28);
  ck_assert_uint_eq(conflicts_of(16, 144), 0);
}
END_TEST

START_TEST(a_broadcast_is_no_conflict) {
  sim_traffic traffic =
      counts_of(
          (simulated_kernel){
              "%w = getelementptr i32, ptr addrspace(3) %s, i32 %t store i32 0, ptr addrspace(3) "
              "%w "
              "BAR %o = and i32 %t, 1 %p = getelementptr [32 x i32], ptr addrspace(3) %s, i32 %o "
              "%v = load volatile i32, ptr addrspace(3) %p",
              64})
          .traffic;
  ck_assert_uint_eq(traffic.shared_requests, 4);
  ck_assert_uint_eq(traffic.conflicts, 2); // Each warp reads two words of bank 0.
}
END_TEST

START_TEST(an_asynchronous_copy_counts_on_both_sides) {
  sim_launch_counts counts = counts_of((simulated_kernel){
      "%g = getelementptr i128, ptr %in, i32 %t %f = addrspacecast ptr %g to ptr addrspace(1) "
      "%d = getelementptr [2 x i128], ptr addrspace(3) %s, i32 %t "
      "%c = icmp ult i32 %t, 20 %n = select i1 %c, i32 16, i32 0 "
      "call void $cp.async.cg.shared.global.16.s(ptr addrspace(3) %d, ptr addrspace(1) %f, i32 "
      "%n)"});
  EXPECT_GLOBAL(counts, 1, 10, 10);
  ck_assert_uint_eq(counts.traffic.shared_requests, 1);
  ck_assert_uint_eq(counts.traffic.conflicts, 4);
}
END_TEST
