// tracking.c: the listener, the record of what became of each op, and how handles catch up with it.
// Invariant: a succession lists the ops that were live when its turn ended, in program order. An op
// that is erased and has no succession was made by a turn that has been undone.
#include "core/interp/tracking.h"

// An erasure if `heir` is NULL.
typedef struct tracking_event {
  ir_op *op, *heir;
} tracking_event;

// The ops that stand for one op after one turn, itself included if it lives.
typedef struct {
  const struct tracking_turn *turn;
  ir_ops ops;
} succession;
typedef VEC(succession) history; // Oldest first.

typedef struct tracking_turn {
  uint64_t time;
  const tracking_cause *cause;
  VEC(history *) extended;
  bool undone;
} tracking_turn;

static void on_inherited(rewriter_listener *self, ir_op *op, ir_op *heir) {
  tracker *t = (tracker *)self;
  if (op != heir) VEC_PUSH(&t->memory, t->pending, (tracking_event){op, heir});
}

static void on_erased(rewriter_listener *self, ir_op *op) { on_inherited(self, op, NULL); }

// A transform may open a transaction of its own, and take it back.
static void on_began(rewriter_listener *self) {
  tracker *t = (tracker *)self;
  size_t depth = t->rw->open_transactions;
  while (t->pending_at.count <= depth) VEC_PUSH(&t->memory, t->pending_at, 0);
  t->pending_at.at[depth] = t->pending.count;
}

static void on_rolled_back(rewriter_listener *self) {
  tracker *t = (tracker *)self;
  size_t depth = t->rw->open_transactions;
  if (depth < t->pending_at.count && t->pending_at.at[depth] < t->pending.count)
    t->pending.count = t->pending_at.at[depth];
}

void tracker_create(tracker *t, rewriter *rw) {
  *t = (tracker){.listener = {.erased = on_erased,
                              .inherited = on_inherited,
                              .began = on_began,
                              .rolled_back = on_rolled_back},
                 .rw = rw};
  rewriter_add_listener(rw, &t->listener);
}

void tracker_destroy(tracker *t) {
  rewriter_remove_listener(t->rw, &t->listener);
  arena_destroy(&t->memory);
  arena_destroy(&t->work);
}

void tracker_begin_turn(tracker *t) {
  t->pending.count = 0;
  t->first_id = t->rw->ctx->next_id;
  t->holds_new_ops = false;
}

// The live ops that whoever holds `op` at some moment of the turn holds at its end.
typedef struct {
  ir_op *op;
  ir_ops ops;
  bool untidy, affected;
} estate;

static estate *estate_of(tracker *t, ptr_map *estates, ir_op *op) {
  estate *e = ptr_map_get(estates, op);
  if (e) return e;
  e = ARENA_NEW(&t->work, estate);
  e->op = op;
  if (!op->erased) e->ops = (ir_ops){&e->op, 1};
  ptr_map_put(&t->work, estates, op, e);
  return e;
}

// In program order, each once.
static ir_ops estate_ops(estate *e) {
  if (!e->untidy || e->ops.count < 2) return e->ops;
  ir_sort_in_program_order(e->ops);
  size_t kept = 1;
  for (size_t i = 1; i < e->ops.count; i++)
    if (e->ops.at[i] != e->ops.at[kept - 1]) e->ops.at[kept++] = e->ops.at[i];
  e->ops.count = kept;
  e->untidy = false;
  return e->ops;
}

static void record_succession(tracker *t, tracking_turn *turn, const ir_op *op, ir_ops ops) {
  if (ops.count == 1 && ops.at[0] == op) return;
  history *h = ptr_map_get(&t->histories, op);
  if (!h) ptr_map_put(&t->memory, &t->histories, op, h = ARENA_NEW(&t->memory, history));
  succession next = {turn, VEC_COPY(&t->memory, ops)};
  VEC_PUSH(&t->memory, *h, next);
  VEC_PUSH(&t->memory, turn->extended, h);
}

// Going through the events backwards hands an op only what its heir gained after inheriting, and
// takes one pass however long the chains of ops that were made and replaced within the turn.
void tracker_commit_turn(tracker *t, const tracking_cause *cause) {
  tracking_turn *turn = ARENA_NEW(&t->memory, tracking_turn);
  *turn = (tracking_turn){.time = ++t->clock, .cause = cause};
  VEC_PUSH(&t->memory, t->turns, turn);

  arena_mark mark = arena_save(&t->work);
  ptr_map estates = {0};
  VEC(estate *) affected = {0};
  for (size_t i = t->pending.count; i-- > 0;) {
    tracking_event event = t->pending.at[i];
    estate *e = estate_of(t, &estates, event.op);
    if (event.heir) {
      VEC_APPEND(&t->work, e->ops, estate_ops(estate_of(t, &estates, event.heir)));
      e->untidy = true;
    }
    bool may_be_held = event.op->id < t->first_id || t->holds_new_ops;
    if (!e->affected && may_be_held) VEC_PUSH(&t->work, affected, e);
    e->affected = true;
  }
  for (size_t i = 0; i < affected.count; i++)
    record_succession(t, turn, affected.at[i]->op, estate_ops(affected.at[i]));
  arena_restore(&t->work, mark);
  t->pending.count = 0;
}

void tracker_undo(tracker *t, tracker_mark mark) {
  t->clock++;
  t->pending.count = 0;
  while (t->turns.count > mark) {
    tracking_turn *turn = t->turns.at[--t->turns.count];
    turn->undone = true;
    for (size_t i = 0; i < turn->extended.count; i++) turn->extended.at[i]->count--;
  }
}

static handle_state state_now(const tracker *t, ir_ops ops) {
  const tracking_turn *turn = t->turns.count ? t->turns.at[t->turns.count - 1] : NULL;
  return (handle_state){.ops = ops, .time = t->clock, .turn = turn};
}

// Whether `key` is new to the set, which then has it.
static bool first_visit(tracker *t, ptr_map *seen, const void *key) {
  if (ptr_map_get(seen, key)) return false;
  ptr_map_put(&t->work, seen, key, key);
  return true;
}

tracked_handle tracker_hold(tracker *t, ir_ops ops, ir_op **storage) {
  arena_mark mark = arena_save(&t->work);
  ptr_map seen = {0};
  ir_ops held = {storage};
  for (size_t i = 0; i < ops.count; i++)
    if (!ops.at[i]->erased && (ops.count == 1 || first_visit(t, &seen, ops.at[i])))
      held.at[held.count++] = ops.at[i];
  arena_restore(&t->work, mark);
  for (size_t i = 0; i < held.count; i++) t->holds_new_ops |= held.at[i]->id >= t->first_id;
  return (tracked_handle){.first = state_now(t, held), .read_at = t->clock};
}

// The first thing that happened to `op` after `time`, or NULL.
static const succession *next_succession(const tracker *t, const ir_op *op, uint64_t time) {
  const history *h = ptr_map_get(&t->histories, op);
  if (!h) return NULL;
  size_t low = 0, high = h->count;
  while (low < high) {
    size_t middle = low + (high - low) / 2;
    if (h->at[middle].turn->time > time)
      high = middle;
    else
      low = middle + 1;
  }
  return low < h->count ? &h->at[low] : NULL;
}

static bool is_current(const tracker *t, const handle_state *state) {
  for (size_t i = 0; i < state->ops.count; i++)
    if (state->ops.at[i]->erased || next_succession(t, state->ops.at[i], state->time)) return false;
  return true;
}

// An op, and the time by which a handle came to hold it.
typedef struct {
  ir_op *op;
  uint64_t time;
} holding;
typedef VEC(holding) holdings;

static void push_reversed(tracker *t, holdings *stack, ir_ops ops, uint64_t time) {
  for (size_t i = ops.count; i-- > 0;) VEC_PUSH(&t->work, *stack, (holding){ops.at[i], time});
}

// Depth first, so that heirs take the place of their op, and the order does not depend on how often
// the handle was read on the way.
static handle_state catch_up(tracker *t, const handle_state *from) {
  arena_mark mark = arena_save(&t->work);
  holdings stack = {0};
  ptr_map seen = {0};
  ir_ops ops = {0};
  tracking_loss loss = {0};
  uint64_t lost_at = 0;
  push_reversed(t, &stack, from->ops, from->time);
  while (stack.count) {
    holding held = stack.at[--stack.count];
    const succession *next = next_succession(t, held.op, held.time);
    if (!first_visit(t, &seen, next ? (const void *)next : held.op)) continue;
    if (next && next->ops.count) {
      push_reversed(t, &stack, next->ops, next->turn->time);
    } else if (next && next->turn->time > lost_at) {
      lost_at = next->turn->time;
      loss = (tracking_loss){LOSS_ERASED, held.op, next->turn->cause};
    } else if (!held.op->erased) {
      VEC_PUSH(&t->work, ops, held.op);
    } else if (loss.kind == LOSS_NONE) {
      loss = (tracking_loss){LOSS_UNDONE, held.op};
    }
  }
  handle_state now = state_now(t, VEC_COPY(&t->memory, ops));
  if (!ops.count) now.loss = loss;
  arena_restore(&t->work, mark);
  return now;
}

static const handle_state *current_state(tracker *t, tracked_handle *handle) {
  while (handle->latest && handle->latest->turn && handle->latest->turn->undone)
    handle->latest = handle->latest->previous;
  const handle_state *state = handle->latest ? handle->latest : &handle->first;
  bool current = handle->read_at == t->clock || is_current(t, state);
  handle->read_at = t->clock;
  if (current) return state;

  handle_state *now = ARENA_NEW(&t->memory, handle_state);
  *now = catch_up(t, state);
  now->previous = handle->latest;
  return handle->latest = now;
}

ir_ops tracker_resolve(tracker *t, tracked_handle *handle) { return current_state(t, handle)->ops; }

tracking_loss tracker_loss(tracker *t, tracked_handle *handle) {
  return current_state(t, handle)->loss;
}

static bool is_live(const ir_value *value) {
  const ir_op *owner = value->op ? value->op : value->block->parent;
  ir_values siblings = value->op ? value->op->results : value->block->args;
  return owner && !owner->erased && value->index < siblings.count &&
         siblings.at[value->index] == value;
}

ir_values tracking_live_values(arena *a, ir_values values) {
  size_t kept = 0;
  while (kept < values.count && is_live(values.at[kept])) kept++;
  ir_values live = SPAN_PART(values, 0, kept);
  for (size_t i = kept; i < values.count; i++)
    if (is_live(values.at[i])) VEC_PUSH(a, live, values.at[i]);
  return live;
}
