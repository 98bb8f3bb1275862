// trace.c: see trace.h. A step is listed against the last one that stands, so after an undo the
// function is listed once more, which gives the same lines as it did then.
#include "driver/trace/trace.h"

#include "core/ir/copy.h"
#include "core/ops/func.h"
#include "driver/trace/page.h"

#include <stdlib.h>

enum { MAX_LISTED_OPS = 100 };

static trace_run *current_run(const trace *t) { return t->runs.at[t->runs.count - 1]; }

// Places

static json_t *lines_json(const source_file *file) {
  json_t *lines = json_array();
  for (const char *at = file->text, *end = at + file->length; at < end;) {
    size_t length = 0;
    while (at + length < end && at[length] != '\n' && at[length] != '\r') length++;
    json_array_append_new(lines, json_of_bytes(at, length));
    at += length + 1;
    // Lua takes either pair for one line break.
    at += at < end && *at != at[-1] && (*at == '\n' || *at == '\r');
  }
  return lines;
}

// Each Lua state reads a module for itself, so files go by name.
static json_t *frame_json(trace *t, location where, const char *function) {
  const char *name = where.file->name;
  void **number = byte_map_slot(&t->memory, &t->file_numbers, name, strlen(name));
  if (!*number) {
    *number = arena_copy(&t->memory, &(size_t){json_array_size(t->files)}, 1, sizeof(size_t));
    json_array_append_new(t->files, json_pack("{s:o, s:o}", "name", json_of_text(name), "lines",
                                              lines_json(where.file)));
  }
  return json_pack("[IIo]", (json_int_t) * (size_t *)*number, (json_int_t)where.line,
                   json_of_text(function));
}

// Handles

static json_t *ops_json(trace_run *r, ir_ops ops) {
  json_t *list = json_array();
  for (size_t i = 0; i < ops.count && i < MAX_LISTED_OPS; i++)
    json_array_append_new(list,
                          json_integer((json_int_t)listing_op_number(&r->listing, ops.at[i])));
  return list;
}

static json_t *fates_json(trace_run *r, const scene_handle *h) {
  json_t *list = json_array();
  for (size_t i = 0; i < h->fates.count && json_array_size(list) < MAX_LISTED_OPS; i++) {
    op_fate fate = h->fates.at[i];
    if (fate.heirs.count == 1 && fate.heirs.at[0] == fate.op) continue;
    json_int_t op = (json_int_t)listing_op_number(&r->listing, fate.op);
    json_array_append_new(list, json_pack("[Io]", op, ops_json(r, fate.heirs)));
  }
  return list;
}

static json_t *loss_json(trace *t, tracking_loss loss) {
  if (loss.kind == LOSS_NONE) return NULL;
  if (loss.kind == LOSS_UNDONE) return json_pack("{s:s}", "op", loss.op->def->name);
  return json_pack("{s:s, s:s, s:o}", "op", loss.op->def->name, "by", loss.cause->transform, "at",
                   frame_json(t, loss.cause->where, NULL));
}

static json_t *handle_json(trace *t, trace_run *r, const scene_handle *h) {
  json_t *ops = ops_json(r, h->ops), *fates = fates_json(r, h);
  // clang-format off
  return json_pack("{s:o, s:I, s:b, s:I, s:o, s:o, s:o*}",
      "name", json_of_text(h->name),
      "frame", (json_int_t)h->frame,
      "result", h->is_result,
      "count", (json_int_t)h->ops.count,
      "ops", ops,
      "fates", fates,
      "loss", loss_json(t, h->loss));
  // clang-format on
}

// A result has no name until a later step finds it in a variable.
static void name_result(trace *t, trace_run *r, const scene_handle *h, json_t *json) {
  if (!h->origin.line || h->origin.path) return;
  void **result = byte_map_slot(&t->memory, &r->results, &h->origin, sizeof h->origin);
  if (h->is_result) {
    *result = json;
  } else if (*result && h->name) {
    json_object_set_new(*result, "name", json_of_text(h->name));
    *result = NULL;
  }
}

// Most handles are as they were at the step before, so equal ones are kept once.
static size_t add_handle(trace *t, trace_run *r, const scene_handle *h) {
  json_t *json = handle_json(t, r, h);
  char *key = json_dumps(json, JSON_COMPACT);
  if (!key) memory_exhausted();
  name_result(t, r, h, json);
  void **slot = byte_map_slot(&t->memory, &r->handle_numbers, key, strlen(key));
  free(key);
  if (!*slot || h->is_result) {
    *slot = arena_copy(&t->memory, &(size_t){json_array_size(r->handles)}, 1, sizeof(size_t));
    json_array_append(r->handles, json);
  }
  json_decref(json);
  return *(size_t *)*slot;
}

// Steps

static const location *nowhere(void *user, const ir_op *original) {
  (void)user, (void)original;
  return NULL;
}

static void keep_state(trace *t, trace_run *r, json_t *step) {
  trace_state state = {step, ir_module_create(t->states)};
  ir_copier copier = {t->states, .locate = nowhere};
  IR_FOR_OPS (op, r->listing.func->block) {
    ir_op *copy = ir_copy_op(&copier, op, ir_body(state.module));
    if (op == r->listing.func) state.func = copy;
  }
  ir_copier_destroy(&copier);
  VEC_PUSH(&t->memory, r->states, state);
}

// Adds an entry that shows the function as it is now. Its number is its position.
static json_t *add_entry(trace_run *r, const char *kind, const char *name) {
  json_t *entry = json_pack("{s:s, s:s, s:I, s:o*}", "kind", kind, "name", name, "follows",
                            (json_int_t)r->listed, "ir", listing_next(&r->listing));
  r->listed = json_array_size(r->steps);
  json_array_append_new(r->steps, entry);
  return entry;
}

static bool keeps_states(const trace *t, const trace_run *r) {
  return t->states && !json_is_true(json_object_get(r->json, "graph"));
}

static void begin_run(void *user, ir_context *ctx, const ir_op *func, bool is_graph) {
  trace *t = user;
  trace_run *r = ARENA_NEW(&t->memory, trace_run);
  *r = (trace_run){{ctx, func, t->text},
                   .steps = json_array(),
                   .handles = json_array(),
                   .messages = diag_count(ctx->diag)};
  r->json = json_pack("{s:o, s:b, s:o, s:o, s:[]}", "name", json_of_text(func_name(func)), "graph",
                      is_graph, "steps", r->steps, "handles", r->handles, "equals");
  VEC_PUSH(&t->memory, t->runs, r);
  ptr_map_put(&t->memory, &t->run_of, func, r);
  json_t *first = add_entry(r, "start", "start");
  if (keeps_states(t, r)) keep_state(t, r, first);
}

static void go_back(void *user, size_t follows) {
  trace_run *r = current_run(user);
  if (r->listed != follows) json_decref(listing_next(&r->listing));
  r->listed = follows;
}

static void record_step(void *user, const script_step *step, const step_scene *scene) {
  trace *t = user;
  trace_run *r = current_run(t);
  json_t *entry = add_entry(r, "step", step->name), *frames = json_array(), *handles = json_array();
  for (size_t i = 0; i < scene->frames.count; i++)
    json_array_append_new(frames,
                          frame_json(t, scene->frames.at[i].where, scene->frames.at[i].function));
  if (!scene->frames.count) json_array_append_new(frames, frame_json(t, step->where, NULL));
  for (size_t i = 0; i < scene->handles.count; i++)
    json_array_append_new(handles,
                          json_integer((json_int_t)add_handle(t, r, &scene->handles.at[i])));
  json_t *operands = json_array();
  for (size_t i = 0; i < scene->operands.count; i++)
    json_array_append_new(operands, json_integer(scene->operands.at[i]));
  json_object_set_new(entry, "operands", operands);
  json_object_set_new(entry, "text", json_of_text(step->text));
  json_object_set_new(entry, "frames", frames);
  json_object_set_new(entry, "handles", handles);
  if (keeps_states(t, r) && json_object_get(entry, "ir")) keep_state(t, r, entry);
}

static void mark_step(json_t *entry, const script_step *step) {
  const char *const names[] = {"reordering", "trusted", "refused", "undone"};
  const bool marks[] = {step->reordering, step->trusted, step->refused, step->undone};
  for (size_t i = 0; i < COUNT_OF(names); i++)
    if (marks[i]) json_object_set_new(entry, names[i], json_true());
  if (step->reason) json_object_set_new(entry, "reason", json_of_text(step->reason));
}

// The error's own place is in the script, and so are the calls that led there.
static void record_failure(trace *t, trace_run *r) {
  const diag_engine *diag = r->listing.ctx->diag;
  size_t first = diag_find_error(diag, r->messages);
  if (first == diag_count(diag)) return;
  json_t *entry = add_entry(r, "error", "error"), *frames = json_array();
  const location *where = &diag->messages.at[first].where;
  if (where->file && where->file->text) json_array_append_new(frames, frame_json(t, *where, NULL));
  strbuf text = {0};
  for (size_t i = first; i < diag_count(diag); i++) diag_render_one(&diag->messages.at[i], &text);
  json_object_set_new(entry, "frames", frames);
  json_object_set_new(entry, "reason", json_of_text(strbuf_text(&text)));
  strbuf_destroy(&text);
}

static void end_run(void *user, const script_log *log) {
  trace_run *r = current_run(user);
  size_t standing = 0;
  for (size_t i = 0; i < log->steps.count; i++) {
    mark_step(json_array_get(r->steps, i + 1), &log->steps.at[i]);
    if (!log->steps.at[i].refused && !log->steps.at[i].undone) standing = i + 1;
  }
  go_back(user, standing);
  record_failure(user, r);
}

trace *trace_create(text_options text, ir_context *states) {
  trace *t = memory_allocate(1, sizeof *t);
  *t = (trace){
      {begin_run, go_back, record_step, end_run, t}, text, .files = json_array(), .states = states};
  return t;
}

void trace_destroy(trace *t) {
  for (size_t i = 0; i < t->runs.count; i++) {
    json_decref(t->runs.at[i]->json);
    listing_destroy(&t->runs.at[i]->listing);
  }
  json_decref(t->files);
  arena_destroy(&t->memory);
  free(t);
}

// Phases

static trace_run *run_of_dispatch(const trace *t, const dispatch *d) {
  return d->leader->work ? ptr_map_get(&t->run_of, d->leader->work->func) : NULL;
}

static void describe_dispatches(trace *t, dispatch_list dispatches) {
  for (size_t i = 0; i < dispatches.count; i++) {
    const dispatch *d = dispatches.at[i];
    trace_run *r = run_of_dispatch(t, d);
    if (!r) continue;
    r->original = d->leader->source.func;
    json_object_set_new(r->json, "strategy", json_of_text(d->leader->outcome->report.strategy));
    if (d != d->leader)
      json_array_append_new(json_object_get(r->json, "equals"),
                            json_of_text(func_name(d->source.func)));
  }
}

static void record_phase(trace *t, const pipeline *p, pipeline_phase phase) {
  dispatch_list dispatches = p->batch.dispatches;
  if (phase == PHASE_SCHEDULED) describe_dispatches(t, dispatches);
  for (size_t i = 0; phase > PHASE_SCHEDULED && i < dispatches.count; i++) {
    const dispatch *d = dispatches.at[i];
    trace_run *r = d == d->leader ? run_of_dispatch(t, d) : NULL;
    if (r && d->work->phase == phase) add_entry(r, "phase", pipeline_phase_name(phase));
  }
}

kiln_status trace_pipeline(trace *t, pipeline *p) {
  TRY(pipeline_advance(p, PHASE_DISPATCHES));
  for (size_t i = 0; i < t->runs.count; i++)
    add_entry(t->runs.at[i], "phase", pipeline_phase_name(PHASE_DISPATCHES));
  for (pipeline_phase phase = PHASE_SCHEDULED; phase <= PHASE_LOOPS; phase++) {
    kiln_status status = pipeline_advance(p, phase);
    record_phase(t, p, phase);
    TRY(status);
  }
  return KILN_OK;
}

void trace_write_page(const trace *t, const pipeline *p, const char *failure, strbuf *out) {
  json_t *runs = json_array();
  for (size_t i = 0; i < t->runs.count; i++) {
    const trace_run *r = t->runs.at[i];
    json_t *ops = json_array();
    for (size_t j = 0; j < r->listing.op_names.count; j++)
      json_array_append_new(ops, json_of_text(r->listing.op_names.at[j]));
    json_object_set_new(r->json, "ops", ops);
    json_array_append(runs, r->json);
  }
  // clang-format off
  json_t *data = json_pack("{s:o, s:o, s:s, s:o, s:O, s:o}",
      "model", json_of_text(p->options.model->name),
      "script", json_of_text(p->options.script->name),
      "cpu", p->options.target->cpu,
      "failure", json_of_text(failure),
      "files", t->files,
      "runs", runs);
  // clang-format on
  if (!data) memory_exhausted();
  page_write(data, out);
  json_decref(data);
}
