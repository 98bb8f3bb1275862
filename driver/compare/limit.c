// limit.c: see limit.h. A CPU's probes are a loop over tasks around a loop that carries vectors.
#include "driver/compare/limit.h"

#include <math.h>

enum { READ_VECTORS = 8, READ_TASK_BYTES = 256 << 10 };
// A call of a fraction of a millisecond is seldom interrupted.
enum { PRODUCT_TASKS_PER_THREAD = 32, PRODUCT_TRIPS = 2048 };

typedef struct probe_shape {
  const char *element, *merge; // A type, and the op that folds the vectors into one.
  int64_t lanes, vectors, tasks, trips;
  int64_t elements; // Of the argument.
  int64_t streams;
  // Writes `%new<k>` from `%old<k>`, `%task` and `%trip`.
  void (*step)(const struct probe_shape *p, int64_t k, strbuf *out);
} probe_shape;

static void write_read(const char *name, const char *place, int64_t k, strbuf *out) {
  strbuf_printf(out,
                "%%%s%" PRId64 " = vector.transfer_read %%data[%%%s%" PRId64
                "], %%spare {in_bounds = [true]} : !data, !vector\n",
                name, k, place, k);
}

static void step_reading(const probe_shape *p, int64_t k, strbuf *out) {
  int64_t in_run = p->vectors / p->streams, step = in_run * p->lanes, run = step * p->trips;
  strbuf_printf(out,
                "%%at%" PRId64 " = affine.apply affine_map<(task, trip) -> (task * %" PRId64
                " + trip * %" PRId64 " + %" PRId64 ")>(%%task, %%trip)\n",
                k, run * p->streams, step, k / in_run * run + k % in_run * p->lanes);
  write_read("read", "at", k, out);
  strbuf_printf(out, "%%new%" PRId64 " = arith.ori %%old%" PRId64 ", %%read%" PRId64 " : !vector\n",
                k, k, k);
}

static void step_multiplying(const probe_shape *p, int64_t k, strbuf *out) {
  (void)p;
  strbuf_printf(out,
                "%%product%" PRId64 " = arith.mulf %%old%" PRId64 ", %%first0 : !vector\n"
                "%%new%" PRId64 " = arith.addf %%product%" PRId64 ", %%first1 : !vector\n",
                k, k, k, k);
}

// `%name0, %name1, ...`, or with `%from<k>` assigned to each.
static void write_list(const probe_shape *p, const char *name, const char *from, strbuf *out) {
  for (int64_t k = 0; k < p->vectors; k++) {
    strbuf_printf(out, "%s%s", k ? ", " : "", name);
    if (*name == '%') strbuf_printf(out, "%" PRId64, k);
    if (from) strbuf_printf(out, " = %s%" PRId64, from, k);
  }
}

// The vectors start from data, so that no two are known to be equal.
static void write_task(const probe_shape *p, strbuf *out) {
  for (int64_t k = 0; k < p->vectors; k++) {
    strbuf_printf(out, "%%start%" PRId64 " = arith.constant %" PRId64 " : index\n", k,
                  k * p->lanes);
    write_read("first", "start", k, out);
  }
  strbuf_printf(out, "%%last:%" PRId64 " = scf.for %%trip = %%c0 to %%trips step %%c1 iter_args(",
                p->vectors);
  write_list(p, "%old", "%first", out);
  strbuf_puts(out, ") -> (");
  write_list(p, "!vector", NULL, out);
  strbuf_puts(out, ") {\n");
  for (int64_t k = 0; k < p->vectors; k++) p->step(p, k, out);
  strbuf_puts(out, "scf.yield ");
  write_list(p, "%new", NULL, out);
  strbuf_puts(out, " : ");
  write_list(p, "!vector", NULL, out);
  strbuf_puts(out, "\n}\n");
  for (int64_t k = 1; k < p->vectors; k++)
    strbuf_printf(out, "%%all%" PRId64 " = %s %%%s%" PRId64 ", %%last#%" PRId64 " : !vector\n", k,
                  p->merge, k == 1 ? "last#" : "all", k - 1, k);
}

static void write_probe(const probe_shape *p, strbuf *out) {
  strbuf_printf(
      out,
      "!element = %s\n!vector = vector<%" PRId64 "x!element>\n!row = tensor<%" PRId64 "x!element>\n"
      "!data = tensor<%" PRId64 "x!element>\n!rows = tensor<%" PRId64 "x%" PRId64 "x!element>\n"
      "func.func @probe(%%data: !data) -> !rows {\n"
      "%%c0 = arith.constant 0 : index\n%%c1 = arith.constant 1 : index\n"
      "%%trips = arith.constant %" PRId64 " : index\n%%spare = ub.poison : !element\n"
      "%%empty = tensor.empty() : !rows\n"
      "%%result = scf.forall (%%task) in (%" PRId64 ") shared_outs(%%rows = %%empty) -> !rows {\n",
      p->element, p->lanes, p->lanes, p->elements, p->tasks, p->lanes, p->trips, p->tasks);
  write_task(p, out);
  strbuf_printf(
      out,
      "%%own = tensor.extract_slice %%rows[%%task, 0] [1, %" PRId64 "] [1, 1] : !rows to !row\n"
      "%%row = vector.transfer_write %%all%" PRId64 ", %%own[%%c0] {in_bounds = [true]} "
      ": !vector, !row\n"
      "scf.forall.in_parallel {\ntensor.parallel_insert_slice %%row into %%rows[%%task, 0] "
      "[1, %" PRId64 "] [1, 1] : !row into !rows\n}\n}\nreturn %%result : !rows\n}\n",
      p->lanes, p->vectors - 1, p->lanes);
}

// Untouched pages would all be one page of zeros.
static kiln_status fill_argument(diag_engine *diag, dtype type, int64_t count, host_tensor *out) {
  TRY(tensor_create(diag, type, INTS(count), out));
  uint64_t bits = dtype_is_float(type) ? scalar_from_float(type, 0.5) : 1;
  for (int64_t i = 0; i < count; i++) scalar_store(type, out->data, (size_t)i, bits);
  return KILN_OK;
}

static kiln_status compile(diag_engine *diag, pipeline_options options, const char *text,
                           size_t threads, limit_probe *out) {
  source_file model = {"<limit>", text, strlen(text)};
  options.model = arena_copy(&out->memory, &model, 1, sizeof model);
  TRY(pipeline_create(diag, &options, &out->program));
  TRY(pipeline_compile(out->program));
  return executable_create(out->program, out->program->functions.at[0], ENGINE_CPU, threads,
                           &out->code);
}

static kiln_status create(diag_engine *diag, const target_info *target, size_t threads, dtype type,
                          const probe_shape *shape, limit_probe *out) {
  if (!out->argument.data) TRY(fill_argument(diag, type, shape->elements, &out->argument));
  strbuf text = {0};
  write_probe(shape, &text);
  return compile(diag, (pipeline_options){.target = target}, strbuf_finish(&text, &out->memory),
                 threads, out);
}

// Nothing folds a negation away.
kiln_status limit_probe_copies(diag_engine *diag, const target_info *target, double bytes,
                               limit_probe *out) {
  int64_t count = max_i64(llround(bytes / 8), 1);
  *out = (limit_probe){8 * (double)count};
  TRY(fill_argument(diag, (dtype){DTYPE_F32, 32}, count, &out->argument));
  pipeline_options options = {.target = target};
  TRY(pipeline_default_script(diag, &options.script));
  const char *text = arena_format(&out->memory,
                                  "!data = tensor<%" PRId64 "xf32>\n"
                                  "func.func @probe(%%data: !data) -> !data {\n"
                                  "%%copy = arith.negf %%data : !data\nreturn %%copy : !data\n}\n",
                                  count);
  return compile(diag, options, text, 1, out);
}

kiln_status limit_probe_reads(diag_engine *diag, const target_info *target, size_t threads,
                              double bytes, int64_t streams, const limit_probe *earlier,
                              limit_probe *out) {
  dtype type = {DTYPE_INT, 32};
  probe_shape shape = {"i32",        "arith.ori",        target->vector_bytes / 4,
                       READ_VECTORS, .streams = streams, .step = step_reading};
  int64_t each_trip = READ_VECTORS * target->vector_bytes;
  int64_t trips = max_i64(llround(bytes / (double)each_trip), 1);
  shape.tasks = ceil_div(trips * each_trip, READ_TASK_BYTES);
  shape.trips = ceil_div(trips, shape.tasks);
  shape.elements = shape.tasks * shape.trips * READ_VECTORS * shape.lanes;
  *out = (limit_probe){4 * (double)shape.elements};
  if (earlier) out->argument = earlier->argument;
  out->argument.owned = NULL;
  return create(diag, target, threads, type, &shape, out);
}

kiln_status limit_probe_products(diag_engine *diag, const target_info *target, size_t threads,
                                 dtype type, limit_probe *out) {
  char name[DTYPE_NAME_SIZE];
  probe_shape shape = {dtype_name(type, name),
                       "arith.addf",
                       target->vector_bytes / (int64_t)dtype_size(type),
                       target->vector_registers * 3 / 4,
                       PRODUCT_TASKS_PER_THREAD * (int64_t)threads,
                       PRODUCT_TRIPS,
                       .step = step_multiplying};
  shape.elements = shape.vectors * shape.lanes;
  *out = (limit_probe){2 * (double)(shape.elements * shape.tasks * shape.trips)};
  return create(diag, target, threads, type, &shape, out);
}

void limit_probe_destroy(limit_probe *probe) {
  executable_destroy(&probe->code);
  pipeline_destroy(probe->program);
  tensor_destroy(&probe->argument);
  tensor_destroy(&probe->result);
  arena_destroy(&probe->memory);
  *probe = (limit_probe){0};
}
