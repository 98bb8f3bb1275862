// draft.h: a candidate that is being made from the best bundle so far, and the passes that make
// one. A pass need not know that its edit is valid: IR that does not verify is dropped, and the
// rest must fail as before, which rules out sizes that disagree and scripts that no longer find
// their ops.
#pragma once

#include "core/ir/rewriter.h"
#include "driver/replay/attempt.h"

// The IR is edited in a transaction that is rolled back afterwards. `bundle` is a copy whose lists
// are replaced, never written to. Its text of the dispatch is made from the IR in the end.
typedef struct {
  rewriter *rw;
  ir_op *module, *func;
  bundle bundle;
  arena *memory;           // Lasts as long as the candidate.
  attempt_options running; // For passes that need to run something.
  size_t failing_step;     // The number of the step that fails, or 0.
  bool prints_locations;
} draft;

// An edit applies to sites, which are numbered from 0 and, for a pass in runs, may be taken
// together.
typedef struct {
  const char *name;
  size_t (*count)(draft *d);
  // False if there is nothing to change at these sites.
  bool (*apply)(draft *d, size_t first, size_t count);
  enum { ONE_BY_ONE, IN_RUNS } manner;
} reduce_pass;

// script.c
extern const reduce_pass straighten_pass, lines_pass, blocks_pass, handles_pass, names_pass,
    numbers_pass, params_pass;
// ops.c
extern const reduce_pass import_pass, symbols_pass, results_pass, ops_pass, bypass_pass,
    operands_pass, arguments_pass;
// extents.c
extern const reduce_pass extents_pass;
// data.c
extern const reduce_pass values_pass, elements_pass;

// The count of a pass that has one edit to offer.
size_t draft_one_site(draft *d);

// Sets the bundle's text from the IR. False if that does not verify.
bool draft_print(draft *d);
void draft_set_script(draft *d, const char *text);
void draft_set_input(draft *d, size_t position, host_tensor value);
// Zeroed, and in the draft's memory.
host_tensor draft_tensor(draft *d, dtype type, int_span shape);

// These keep the function's type and the inputs in step. `value` is ignored if there are no inputs.
ir_value *draft_add_argument(draft *d, const ir_type *type, host_tensor value);
void draft_set_results(draft *d, ir_values results);
// Erases whichever of the values' ops and arguments are unused, and so on upwards.
void draft_sweep(draft *d, ir_values values);

// What these values of the function's own block are when it runs unscheduled. False if unknown.
bool draft_evaluate(draft *d, ir_values values, host_tensors *out);

// script.c. Scripts that may stand for this one once `removed` ops in front of those that it picks
// by position are gone.
typedef VEC(const char *) script_texts;
script_texts script_renumbered(arena *memory, const char *script, size_t removed);
