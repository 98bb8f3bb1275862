// tracking.h: makes handles follow their ops through every rewrite, and back through every undo.
// A handle is its ops and the time at which it held them. The tracker keeps no list of handles: it
// records what became of each op that a step touched, and a handle catches up when it is read. So a
// step costs nothing for the handles that exist, and reading one costs what happened to its ops.
#pragma once

#include "core/ir/rewriter.h"

// The step that made a change, for messages. It must outlive the tracker.
typedef struct {
  const char *transform;
  location where;
} tracking_cause;

typedef enum {
  LOSS_NONE,   // The handle holds ops, or never held any.
  LOSS_ERASED, // A step erased the last of them.
  LOSS_UNDONE, // They were made by steps that have been undone.
} loss_kind;

typedef struct {
  loss_kind kind;
  const ir_op *op;             // The last one to go.
  const tracking_cause *cause; // LOSS_ERASED
} tracking_loss;

// What a handle held at one time.
typedef struct handle_state {
  ir_ops ops;
  tracking_loss loss;
  uint64_t time;
  const struct tracking_turn *turn;    // The latest that stood at that time.
  const struct handle_state *previous; // What to go back to if that turn is undone.
} handle_state;

// May be copied and moved; the list that it was made from must outlive it.
typedef struct {
  handle_state first;
  const handle_state *latest; // NULL until the ops first change.
  uint64_t read_at;
} tracked_handle;

typedef struct {
  rewriter_listener listener; // First, so that the listener is the tracker.
  rewriter *rw;
  arena memory, work;
  uint64_t clock;     // Moves on at each commit and undo, and never back.
  uint64_t first_id;  // Ops from this id on were made in the open turn.
  bool holds_new_ops; // A handle was made to one of those, as a script can in a rewrite.
  ptr_map histories;
  VEC(struct tracking_turn *) turns;  // Those that stand, oldest first.
  VEC(struct tracking_event) pending; // Of the open turn.
  VEC(size_t) pending_at; // How many there were when the transaction of each depth began.
} tracker;

// Listens to `rw` until it is destroyed, and must not move meanwhile.
void tracker_create(tracker *t, rewriter *rw);
void tracker_destroy(tracker *t);

// A turn is a run of edits during which handles do not move. Committing it costs what it changed.
void tracker_begin_turn(tracker *t);
void tracker_commit_turn(tracker *t, const tracking_cause *cause);

// Goes with the rewriter's transactions: after a rollback, undo to the mark taken at its start.
// That also drops an open turn.
typedef size_t tracker_mark;
static inline tracker_mark tracker_save(const tracker *t) { return t->turns.count; }
void tracker_undo(tracker *t, tracker_mark mark);
// For a script that runs within a turn: its handles drop the ops that the turn made and took back.
static inline void tracker_forget_erased(tracker *t) { t->clock++; }

// Copies the live ones of `ops` to `storage`, each once. `storage` has room for all.
tracked_handle tracker_hold(tracker *t, ir_ops ops, ir_op **storage);
// What the handle holds now. The list must not be changed.
ir_ops tracker_resolve(tracker *t, tracked_handle *handle);
// Why the handle is empty.
tracking_loss tracker_loss(tracker *t, tracked_handle *handle);

// Values have no heirs: one whose op is gone leaves its handle, until an undo brings it back.
// Returns those that are still in the IR; allocates in `a` only if some are not.
ir_values tracking_live_values(arena *a, ir_values values);
