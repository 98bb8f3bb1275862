// audit.c: holds handles to the tracking table of docs/tracking.md, without asking the tracker.
// Each payload op has a location of its own, which its tiles and copies keep. That, and what its
// users read after a step, say where an op's work went.
#include "test/property/audit.h"

#include "core/ir/verify.h"
#include "core/ops/linalg.h"
#include "core/text/text.h"
#include "transform/stages.h"

typedef struct {
  ir_use use;
  size_t operand_count; // The user's. If that changes, the index means another operand.
} noted_use;

// An op that computes tensor elements, as it was at one time.
typedef struct {
  ir_op *op;
  uint64_t likeness; // Equal for an op, its tiles and its copies.
  VEC(noted_use) uses;
} worker;

typedef struct picture {
  const char *text;
  ir_ops ops;
  VEC(worker) workers;
  uint64_t next_id;
} picture;

typedef struct snapshot {
  const picture *ir;
  VEC(ir_ops) handles;
} snapshot;

// One handle across one step.
typedef struct {
  diag_engine *diag;
  const picture *old, *new;
  ir_ops before, after;
  bool merges;   // The step may hand an op's work to one from elsewhere.
  bool imitates; // It may make helpers that look like the op.
} passage;

const char *audit_print(ir_context *ctx, arena *memory, const ir_op *op) {
  strbuf text = {0};
  text_print(ctx, op, NULL, &text);
  return strbuf_finish(&text, memory);
}

static auditor *auditor_of(const entry_call *call) { return (auditor *)call->target; }

static bool is_worker(const ir_op *op) {
  return linalg_is_structured(op) || ir_is(op, IR_LINALG_SOFTMAX) || ir_is(op, IR_LINALG_PACK) ||
         ir_is(op, IR_LINALG_UNPACK) || ir_is(op, IR_TENSOR_CONCAT);
}

static uint64_t mix(uint64_t hash, const void *part) {
  return (hash ^ (uintptr_t)part) * 0x9E3779B97F4A7C15U;
}

// Tiling adds index arithmetic to a body, and nothing else.
static uint64_t likeness(const ir_op *op) {
  uint64_t hash = mix(mix(0, op->loc), op->def);
  IR_WALK (inner, op)
    if (inner->results.count && !ir_is_index(ir_result(inner)->type)) hash = mix(hash, inner->def);
  return hash;
}

static kiln_status take_picture(entry_call *call) {
  auditor *a = auditor_of(call);
  if (ir_verify(call->ctx, a->func) != KILN_OK)
    return diag_bug(call->diag, NULL, "the IR does not verify");
  picture *now = ARENA_NEW(a->memory, picture);
  *now = (picture){audit_print(call->ctx, a->memory, a->func), .next_id = call->ctx->next_id};
  IR_WALK (op, a->func) {
    VEC_PUSH(a->memory, now->ops, op);
    if (!is_worker(op)) continue;
    worker w = {op, likeness(op)};
    for (size_t i = 0; i < op->results.count; i++)
      IR_FOR_USES (use, op->results.at[i])
        VEC_PUSH(a->memory, w.uses, (noted_use){*use, use->user->operands.count});
    VEC_PUSH(a->memory, now->workers, w);
  }
  a->current = now;
  return KILN_OK;
}

static bool same_ops(ir_ops a, ir_ops b) {
  return a.count == b.count && (!a.count || !memcmp(a.at, b.at, a.count * sizeof *a.at));
}

static kiln_status check_well_formed(entry_call *call, ir_ops ops) {
  for (size_t i = 0; i < ops.count; i++) {
    const ir_op *op = ops.at[i];
    if (op->erased || !ir_contains(auditor_of(call)->func, op))
      return diag_bug(call->diag, op->loc, "a handle holds a %s that is gone", op->def->name);
    if (ir_ops_contain(SPAN_PART(ops, 0, i), op))
      return diag_bug(call->diag, op->loc, "a handle holds a %s twice", op->def->name);
  }
  return KILN_OK;
}

static bool has_location(ir_ops ops, const location *loc) {
  for (size_t i = 0; i < ops.count; i++)
    if (ops.at[i]->loc == loc) return true;
  return false;
}

static kiln_status complain(const passage *p, const char *what, const ir_op *op) {
  return diag_bug(p->diag, op->loc, "a handle %s: %s", what, op->def->name);
}

// It keeps what lives, and gains only what takes over from an op that it held.
static kiln_status check_membership(const passage *p) {
  bool lost_any = false, replaced_freely = p->merges;
  for (size_t i = 0; i < p->before.count; i++) {
    const ir_op *op = p->before.at[i];
    if (!op->erased && !ir_ops_contain(p->after, op)) return complain(p, "dropped a live op", op);
    lost_any |= op->erased;
    // A slice or an index, or a copy of one, may fold to any op.
    replaced_freely |= !is_worker(op);
  }
  for (size_t i = 0; !replaced_freely && i < p->after.count; i++) {
    const ir_op *op = p->after.at[i];
    if (ir_ops_contain(p->before, op)) continue;
    if (!has_location(p->before, op->loc)) return complain(p, "gained a stranger", op);
    if (op->id < p->old->next_id) return complain(p, "gained an old op", op);
  }
  if (!lost_any && !replaced_freely && p->before.count == p->after.count &&
      !same_ops(p->before, p->after))
    return complain(p, "changed its order", p->before.at[0]);
  return KILN_OK;
}

// If it held every op like `w`, it holds every tile and copy.
static kiln_status check_copies(const passage *p, const worker *w) {
  for (size_t i = 0; i < p->old->workers.count; i++) {
    const worker *other = &p->old->workers.at[i];
    if (other->op->loc == w->op->loc && !ir_ops_contain(p->before, other->op)) return KILN_OK;
  }
  for (size_t i = 0; i < p->new->workers.count; i++) {
    const worker *copy = &p->new->workers.at[i];
    if (copy->likeness == w->likeness && !ir_ops_contain(p->after, copy->op))
      return complain(p, "missed a tile or copy", copy->op);
  }
  return KILN_OK;
}

static bool takes(const ir_op *op, const ir_value *value) {
  for (size_t i = 0; i < op->operands.count; i++)
    if (ir_operand(op, i) == value) return true;
  return false;
}

// Where a user now reads an op of the same kind instead, that is the survivor.
static kiln_status check_survivor(const passage *p, const worker *w) {
  for (size_t i = 0; i < w->uses.count; i++) {
    ir_use use = w->uses.at[i].use;
    if (use.user->erased || use.user->operands.count != w->uses.at[i].operand_count) continue;
    const ir_value *read = ir_operand(use.user, use.index);
    // An op without trips, or one that only copies, leaves its operand and no heir.
    const ir_op *heir = takes(w->op, read) ? NULL : read->op;
    if (heir && heir->def == w->op->def && likeness(heir) == w->likeness &&
        !ir_ops_contain(p->after, heir))
      return complain(p, "missed the replacement", heir);
    if (p->merges && heir && heir->def == w->op->def && !p->after.count)
      return complain(p, "missed the survivor", heir);
  }
  return KILN_OK;
}

// What replaces the subject of a step does its work, so the handle is not left without an op.
static kiln_status check_subject(const passage *p) {
  for (size_t i = 0; !p->after.count && i < p->new->ops.count; i++) {
    const ir_op *op = p->new->ops.at[i];
    if (op->id >= p->old->next_id && (is_worker(op) || ir_is(op, IR_VECTOR_TRANSFER_WRITE)) &&
        is_worker(p->before.at[0]) && op->loc == p->before.at[0]->loc)
      return complain(p, "lost its op, whose work went on in", op);
  }
  return KILN_OK;
}

static kiln_status check_passage(const passage *p) {
  TRY(check_membership(p));
  for (size_t i = 0; !p->imitates && i < p->old->workers.count; i++) {
    const worker *w = &p->old->workers.at[i];
    if (!ir_ops_contain(p->before, w->op)) continue;
    TRY(check_copies(p, w));
    if (w->op->erased) TRY(check_survivor(p, w));
  }
  return KILN_OK;
}

static kiln_status mark(entry_call *call) {
  auditor *a = auditor_of(call);
  if (!a->current) TRY(take_picture(call));
  snapshot *s = ARENA_NEW(a->memory, snapshot);
  s->ir = a->current;
  datums handles = call->args[0].items;
  for (size_t i = 0; i < handles.count; i++) {
    TRY(check_well_formed(call, handles.at[i].ops));
    VEC_PUSH(a->memory, s->handles, VEC_COPY(a->memory, handles.at[i].ops));
  }
  entry_return(call, datum_int((int64_t)a->snapshots.count));
  VEC_PUSH(a->memory, a->snapshots, s);
  return KILN_OK;
}

static kiln_status undone(entry_call *call) {
  auditor *a = auditor_of(call);
  const snapshot *s = a->snapshots.at[call->args[0].integer];
  TRY(take_picture(call));
  if (!str_equal(s->ir->text, a->current->text) || !same_ops(s->ir->ops, a->current->ops))
    return diag_bug(call->diag, NULL, "the IR was not restored; it was\n%s\nand is\n%s",
                    s->ir->text, a->current->text);
  datums handles = call->args[1].items;
  for (size_t i = 0; i < handles.count; i++) {
    TRY(check_well_formed(call, handles.at[i].ops));
    if (i < s->handles.count && !same_ops(s->handles.at[i], handles.at[i].ops))
      return diag_bug(call->diag, NULL, "handle %zu was not restored", i + 1);
  }
  return KILN_OK;
}

static kiln_status followed(entry_call *call) {
  auditor *a = auditor_of(call);
  const snapshot *s = a->snapshots.at[call->args[0].integer];
  TRY(take_picture(call));
  if (!str_equal(s->ir->text, a->current->text))
    VEC_PUSH(a->memory, a->effective, (int64_t)a->step);
  passage p = {call->diag, s->ir, a->current,
               .merges = datum_true(datum_get(call->args[2], "merges")),
               .imitates = datum_true(datum_get(call->args[2], "imitates"))};
  for (size_t i = 0; i < s->handles.count; i++) {
    p.before = s->handles.at[i];
    p.after = call->args[1].items.at[i].ops;
    TRY(check_well_formed(call, p.after));
    TRY(check_passage(&p));
  }
  TRY(check_subject(&p));
  entry_return(call, datum_int((int64_t)a->current->ops.count));
  return KILN_OK;
}

static kiln_status alike(entry_call *call) {
  if (same_ops(call->args[0].ops, call->args[1].ops)) return KILN_OK;
  return diag_bug(call->diag, NULL, "what a handle holds depends on how often it was read");
}

static kiln_status transforms(entry_call *call) {
  datum names = datum_table();
  for (registry_table e = transform_entries; *e; e++)
    if (is_transform(*e)) datum_push(call->scratch, &names, datum_string((*e)->name));
  entry_return(call, names);
  return KILN_OK;
}

#define AUDIT(function, ...)                                                                       \
  &(const registry_entry){"audit." #function, ENTRY_FUNCTION, .params = {__VA_ARGS__},             \
                          .apply = (function)}

const registry_entry *const audit_entries[] = {
    // Records the IR and the handles, and returns a mark.
    AUDIT(mark, {"handles", PARAM_TABLE}),
    // All is as it was at the mark. The list of handles may have grown.
    AUDIT(undone, {"mark", PARAM_INT}, {"handles", PARAM_TABLE}),
    // The handles have followed one step, whose subject is the last. Returns the number of ops.
    AUDIT(followed, {"mark", PARAM_INT}, {"handles", PARAM_TABLE}, {"traits", PARAM_TABLE}),
    // Two handles hold the same ops in the same order.
    AUDIT(alike, {"a", PARAM_HANDLE}, {"b", PARAM_HANDLE}),
    // The names of all transforms.
    AUDIT(transforms, {0}),
    NULL,
};
