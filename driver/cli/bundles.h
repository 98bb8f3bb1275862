// bundles.h: replay bundles on the command line: in place of a model, and as a product.
#pragma once

#include "driver/cli/call.h"

// Makes the bundle that the operand names the session's model, and lets it fill in the flags that
// were left out.
kiln_status bundles_open(session *s);
// Notes whether what happened is what the session's bundle records.
void bundles_compare(session *s, const replay_failure *now);

// Writes a bundle of one of the program's dispatches, and notes the command that replays it. `b`
// comes from `bundle_of`, and has been given its failure and any data. The flags supply the rest.
void bundles_leave(session *s, bundle b);
// The parts of that: whether a bundle is worth making, and what the flags add to it.
bool bundles_are_wanted(session *s);
void bundles_complete(const session *s, bundle *b);

// Writes a bundle of each dispatch, compiled or failed, in the folder of `--dump`, which exists.
// With `run`, they get the inputs that they have in that call.
kiln_status bundles_dump(session *s, const call *run);
