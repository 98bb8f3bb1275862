// query.h: what the read-only methods of handles share.
#pragma once

#include "matchers/matcher.h"

// The one op, or value, that the method was called on. Any other count is an error in the script.
kiln_status query_one_op(entry_call *call, ir_op **op);
kiln_status query_one_value(entry_call *call, ir_value **value);
// The same, and refuses an op that is not structured.
kiln_status query_structured_op(entry_call *call, ir_op **op);

// The ops of the handle as keys, in scratch memory.
ptr_map query_subject_set(entry_call *call);
// Those of `ops` that `what`, a PARAM_MATCHER or nil, takes.
kiln_status query_filter(entry_call *call, datum what, ir_ops ops, ir_ops *out);
// Returns a handle to those: each once, in program order.
kiln_status query_return_matching(entry_call *call, ir_ops ops, datum what);
