// launch.c: see launch.h. A first run only counts launches, since copying the arguments of each
// would cost more than the model. A second stops at the one that did not end.
// The evaluator shows no launches. For it the host is compiled around the unscheduled dispatches,
// and each scheduled one is evaluated beside it. That host also stands in for a real GPU, whose
// driver does not work in the child of a process that has used it.
#include "driver/replay/launch.h"

#include "core/ops/func.h"
#include "driver/check/whole.h"
#include "driver/replay/bundle.h"

#include <math.h>
#include <sys/mman.h>
#include <unistd.h>

void launch_send_tensors(process_channel *parent, const host_tensor *tensors, size_t count) {
  strbuf record = {0};
  record_word(&record, count);
  for (size_t i = 0; i < count; i++) {
    record_bytes(&record, &tensors[i], sizeof tensors[i]);
    record_bytes(&record, tensors[i].data, tensor_bytes(&tensors[i]));
  }
  process_send(parent, record.data, record.length);
  strbuf_destroy(&record);
}

host_tensors launch_read_tensors(record_reader *r, arena *memory) {
  host_tensors tensors = {0};
  for (size_t count = record_read_word(r); count > 0; count--) {
    size_t length;
    const char *head = record_read_bytes(r, &length), *elements = record_read_bytes(r, &length);
    if (r->failed) break;
    host_tensor tensor;
    memcpy(&tensor, head, sizeof tensor);
    tensor.data = (void *)elements;
    VEC_PUSH(memory, tensors, bundle_copy_tensor(memory, tensor));
  }
  return tensors;
}

// The child

// Shared with the parent.
typedef struct {
  size_t begun, ended;
} tally;

typedef struct {
  const program_run *run;
  dispatch_list dispatches;
  volatile tally *launches;
  size_t wanted; // The number of the one launch to send, from 1; or 0.
  bool *unsent;  // If not NULL: for each dispatch, whether its next launch is to be sent.
  process_channel *parent;
} watcher;

// Alone, a dispatch may also be refused for leaving elements that a later one writes.
static bool fails_in_evaluator(const dispatch *d, const host_tensor *arguments, const char *error) {
  const dispatch_work *work = d->leader->work;
  diag_engine *diag = work->ctx->diag;
  size_t count = func_type(work->func)->results.count;
  host_tensors results = VEC_NEW(&diag->memory, host_tensors, count);
  diag_truncate(diag, 0);
  if (eval_call(work->ctx, work->func, arguments, results.at, NULL) != KILN_OK)
    return error && str_equal(diag->messages.at[0].message, error);
  host_tensors_clear(results);
  return false;
}

static void send_launch(watcher *w, size_t position, const host_tensor *arguments) {
  process_send(w->parent, &(uint64_t){position}, sizeof(uint64_t));
  launch_send_tensors(w->parent, arguments,
                      func_type(w->dispatches.at[position]->source.func)->inputs.count);
}

static void begin_launch(void *user, size_t position, const host_tensor *arguments) {
  watcher *w = user;
  bool is_wanted = ++w->launches->begun == w->wanted;
  if (is_wanted || (w->unsent && w->unsent[position])) send_launch(w, position, arguments);
  if (w->unsent) w->unsent[position] = false;
  if (is_wanted) _exit(0);
  if (w->run->engine == ENGINE_REF && !w->wanted &&
      fails_in_evaluator(w->dispatches.at[position], arguments, w->run->error))
    _exit(1);
}

static void end_launch(void *user, size_t position, const host_tensor *arguments,
                       const host_tensor *results, double seconds) {
  (void)position, (void)arguments, (void)results, (void)seconds;
  ((watcher *)user)->launches->ended++;
}

static int run_watched(void *user, process_channel *parent) {
  watcher *w = user;
  const program_run *run = w->run;
  w->parent = parent;
  unscheduled_host host;
  const target_info *target = run->program->options.target;
  judge_options on_cpu = {target, run->engine, ENGINE_CPU, run->threads};
  bool needs_gpu = target->kind == TARGET_CUDA && !target->simulated;
  double operations = needs_gpu ? INFINITY : 0;
  kiln_status status =
      run->engine == ENGINE_REF || needs_gpu
          ? unscheduled_host_create(run->program, run->func, &on_cpu, operations, &host)
          : executable_create(run->program, run->func, run->engine, run->threads, &host.code);
  if (status != KILN_OK) return 1;
  cpu_program_watch(host.code.program, (dispatch_hook){begin_launch, end_launch, w});
  host_tensor *results = host_tensors_create(func_type(run->func)->results.count).at;
  return executable_call(&host.code, run->arguments, results, NULL) != KILN_OK;
}

// The parent

static kiln_status watch(diag_engine *diag, arena *memory, watcher *w, process_limits limits,
                         launches *sent) {
  *w->launches = (tally){0};
  process_outcome child;
  kiln_status status = process_call(diag, run_watched, w, limits, &child);
  record_reader r = {strbuf_text(&child.reply), strbuf_text(&child.reply) + child.reply.length};
  while (r.at < r.end && !r.failed) {
    size_t position = record_read_word(&r);
    host_tensors arguments = launch_read_tensors(&r, memory);
    if (!r.failed) sent->at[position] = (launch){w->dispatches.at[position], arguments};
  }
  process_outcome_destroy(&child);
  return status;
}

static kiln_status find_failing(diag_engine *diag, arena *memory, watcher *w, launches *out) {
  TRY(watch(diag, memory, w, w->run->limits, out));
  if (w->launches->begun == w->launches->ended) return KILN_OK;
  w->wanted = w->launches->begun;
  // Getting there may have taken nearly all of the time.
  process_limits limits = {2 * w->run->limits.seconds, w->run->limits.stop};
  return watch(diag, memory, w, limits, out);
}

static bool is_whole(const program_run *run, dispatch_list dispatches, launch *out) {
  if (dispatches.count != 1 || dispatches.at[0]->source.func != run->func) return false;
  *out = (launch){dispatches.at[0],
                  {(host_tensor *)run->arguments, func_type(run->func)->inputs.count}};
  return true;
}

static kiln_status find(diag_engine *diag, arena *memory, const program_run *run, bool all,
                        launches *out) {
  watcher w = {run, pipeline_dispatches(run->program, run->func)};
  *out = VEC_NEW(memory, launches, w.dispatches.count);
  if (is_whole(run, w.dispatches, out->at)) return KILN_OK;
  void *shared =
      mmap(NULL, sizeof(tally), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (shared == MAP_FAILED) memory_exhausted();
  w.launches = shared;
  if (all) w.unsent = memset(ARENA_ARRAY(memory, bool, out->count), true, out->count);
  kiln_status status =
      all ? watch(diag, memory, &w, run->limits, out) : find_failing(diag, memory, &w, out);
  munmap(shared, sizeof(tally));
  return status;
}

kiln_status launch_find_failing(diag_engine *diag, arena *memory, const program_run *run,
                                launch *out) {
  launches found;
  *out = (launch){0};
  TRY(find(diag, memory, run, false, &found));
  for (size_t i = 0; i < found.count; i++)
    if (found.at[i].dispatch) *out = found.at[i];
  return KILN_OK;
}

kiln_status launch_find_all(diag_engine *diag, arena *memory, const program_run *run,
                            launches *out) {
  return find(diag, memory, run, true, out);
}
