// comparison.h: the speed and the accuracy of several variants of one function, and the speed that
// this machine allows. All are timed in turns, in one process, so that noise falls on them alike.
#pragma once

#include "driver/check/program.h"
#include "driver/compare/hard_data.h"
#include "driver/compare/variant.h"

typedef struct {
  const dispatch_source *source; // The whole function, as it is written.
  ir_context *ctx;               // Its context, whose diagnostics get all messages.
  const host_tensor *arguments;
  const target_info *target;
  size_t threads;  // 0 for all.
  double duration; // Of the calls that are timed for each variant, in seconds.
  hard_data_options hard_data;
  check_mode check; // For each variant's first call.
} comparison_options;

typedef struct {
  const variant *variant; // The rest is unset if it was refused.
  double seconds;
  double error, hard_error; // As `yardstick_error` gives them.
  bool same_bits;           // On both sets of data.
  bool fails_check;
} comparison_row;

typedef struct {
  const char *function;
  const target_info *target;
  size_t threads;
  double bytes, operations;    // Of one call. The second is NAN if it is unknown.
  double byte_rate;            // Of a plain read, or a GPU's copy, for each second.
  double operation_rate;       // Of floats that are multiplied and added; NAN if there are none.
  hard_data_options hard_data; // Its kind is HARD_DATA_NONE if the function has no sum for it.
  VEC(comparison_row) rows;
} comparison;

// The variants are compiled. The rows are in the context's memory.
kiln_status comparison_run(const comparison_options *options, variants compared, comparison *out);

// Whether arithmetic takes longer at its limit than reading does.
bool comparison_is_compute_bound(const comparison *c);
// The time of a call at whichever limit binds.
double comparison_limit_seconds(const comparison *c);
// Bytes or operations in a call, whichever binds, in thousands of millions.
double comparison_giga_amount(const comparison *c);
const char *comparison_rate_unit(const comparison *c);
// What is timed to find that limit, such as "a plain read".
const char *comparison_limit_name(const comparison *c);
// Appends "on 2 threads", "on the GPU" or "in the simulator".
void comparison_print_machine(const comparison *c, strbuf *out);
// "cancelling" or "offset".
const char *comparison_hard_data_name(const comparison *c);
