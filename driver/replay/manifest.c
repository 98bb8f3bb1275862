// manifest.c: see manifest.h. A reader ignores fields that it does not know, and gives those that
// are absent or null their defaults, so a field can be added without a new version.
#include "driver/replay/manifest.h"

#include "backends/cuda/cuda.h"
#include "core/support/encoding.h"
#include "driver/data/json.h"

#include <ctype.h>
#include <float.h>

#define FORMAT "kiln replay bundle"

enum { MAX_THREADS = 1024 };

static const char *const engine_names[] = {[ENGINE_CPU] = "cpu",
                                           [ENGINE_REF] = "ref",
                                           [ENGINE_CUDA] = "cuda",
                                           [ENGINE_CUDA_SIM] = "cuda-sim"};
static const char *const check_names[] = {
    [CHECK_NOTHING] = "nothing", [CHECK_RESULTS] = "results", [CHECK_FINITE] = "nan"};

// What scripts see of a CPU is kept whole, since "this machine's" means another on the next one.
#define AT(field) #field, offsetof(target_info, field)
static const struct {
  const char *name;
  size_t offset;
  int64_t least, most;
} target_numbers[] = {{AT(vector_bytes), 16, 64},   {AT(vector_registers), 1, 256},
                      {AT(cache_line), 16, 4096},   {AT(l1_bytes), 1, 1LL << 40},
                      {AT(l2_bytes), 1, 1LL << 40}, {AT(l3_bytes), 0, 1LL << 40}};
static const struct {
  const char *name;
  size_t offset;
} target_switches[] = {{AT(has_fma)}, {AT(has_masks)}, {AT(allows_tf32)}, {AT(exact)}};
#undef AT

// Writing

static json_t *paths_json(path_list paths) {
  json_t *list = json_array();
  for (size_t i = 0; i < paths.count; i++) json_array_append_new(list, json_of_text(paths.at[i]));
  return list;
}

static json_t *target_json(const bundle *b) {
  const char *target = (const char *)&b->target;
  json_t *object = json_pack("{s:s, s:s, s:s, s:s}", "name", engine_names[b->engine], "arch",
                             b->target.arch, "cpu", b->target.cpu, "features", b->target.features);
  for (size_t i = 0; i < COUNT_OF(target_numbers); i++)
    json_object_set_new(object, target_numbers[i].name,
                        json_integer(*(const int64_t *)(target + target_numbers[i].offset)));
  for (size_t i = 0; i < COUNT_OF(target_switches); i++)
    json_object_set_new(object, target_switches[i].name,
                        json_boolean(*(const bool *)(target + target_switches[i].offset)));
  return object;
}

static json_t *params_json(const bundle *b) {
  json_t *object = json_object();
  for (size_t i = 0; i < b->params.count; i++)
    json_object_set_new(object, b->params.at[i].name, json_of_text(b->params.at[i].value));
  return object;
}

static json_t *failure_json(const replay_failure *f) {
  if (f->kind == FAILURE_NONE) return json_null();
  // clang-format off
  return json_pack("{s:s, s:o, s:o, s:o, s:o, s:o}",
      "kind", replay_failure_name(f->kind),
      "stage", json_of_text(f->stage),
      "step", json_of_text(f->step),
      "message", json_of_text(f->message),
      "script_file", json_of_text(f->script_file),
      "script_line", f->script_line ? json_integer(f->script_line) : json_null());
  // clang-format on
}

void manifest_write(const bundle *b, const bundle_layout *layout, strbuf *out) {
  // clang-format off
  json_t *root = json_pack(
      "{s:s, s:i, s:o, s:o, s:o, s:o, s:o, s:s, s:o, s:o, s:o, s:s, s:s, s:o, s:o, s:o, s:o}",
      "format", FORMAT,
      "version", BUNDLE_VERSION,
      "dispatch", json_of_text(b->name),
      "location", json_of_text(b->origin),
      "failure", failure_json(&b->failure),
      "target", target_json(b),
      "parameters", params_json(b),
      "module_folder", layout->module_folder,
      "modules", paths_json(layout->modules),
      "inputs", b->has_inputs ? paths_json(layout->inputs) : json_null(),
      "expected_outputs", paths_json(layout->expected),
      "check", check_names[b->check],
      "check_with", engine_names[b->reference],
      "atol", b->allowed.atol >= 0 ? json_real(b->allowed.atol) : json_null(),
      "rtol", b->allowed.rtol >= 0 ? json_real(b->allowed.rtol) : json_null(),
      "threads", b->threads ? json_integer((json_int_t)b->threads) : json_null(),
      "timeout", b->timeout > 0 ? json_real(b->timeout) : json_null());
  // clang-format on
  json_finish(root, JSON_INDENT(2) | JSON_REAL_PRECISION(DBL_DIG), out);
}

// Reading. Only the first fault is reported; after it each of these gives its default.

typedef struct {
  diag_engine *diag;
  arena *memory;
  const source_file *file;
  kiln_status status;
} reader;

// Jansson keeps no places, so this is where the name is first a key; else the file as a whole.
static const location *place_of(const reader *r, const char *name) {
  location *where = arena_copy(r->memory, &(location){r->file}, 1, sizeof *where);
  const char *key = arena_format(r->memory, "\"%s\"", name), *at = r->file->text;
  const char *line = encoding_skip_mark(at, at + r->file->length);
  while ((at = strstr(at, key)) && at[strlen(key) + strspn(at + strlen(key), " \t")] != ':') at++;
  if (!at) return where;
  for (where->line = 1; memchr(line, '\n', (size_t)(at - line)); where->line++)
    line = strchr(line, '\n') + 1;
  where->column = (uint32_t)(at - line) + 1;
  return where;
}

static void refuse(reader *r, const char *name, const char *expected) {
  if (r->status == KILN_OK)
    r->status = diag_invalid(r->diag, place_of(r, name), "\"%s\" must be %s", name, expected);
}

// NULL if it is absent, null or of another type. JSON_REAL admits integers, and JSON_TRUE false.
static json_t *field(reader *r, const json_t *object, const char *name, json_type type,
                     const char *expected) {
  json_t *value = json_object_get(object, name);
  if (!value || json_is_null(value)) return NULL;
  if (json_typeof(value) == type || (type == JSON_REAL && json_is_integer(value)) ||
      (type == JSON_TRUE && json_is_false(value)))
    return value;
  refuse(r, name, expected);
  return NULL;
}

static const char *copy_string(reader *r, const json_t *string) {
  return arena_format(r->memory, "%s", json_string_value(string));
}

// It may be shown, so it must not steer a terminal.
static const char *read_text(reader *r, const json_t *object, const char *name,
                             const char *otherwise) {
  const json_t *value = field(r, object, name, JSON_STRING, "a string");
  if (!value) return otherwise;
  char *text = (char *)copy_string(r, value);
  for (char *c = text; *c; c++)
    if (iscntrl((unsigned char)*c)) *c = ' ';
  return text;
}

static int64_t read_integer(reader *r, const json_t *object, const char *name, int64_t least,
                            int64_t most, int64_t otherwise) {
  const char *range =
      arena_format(r->memory, "an integer from %" PRId64 " to %" PRId64, least, most);
  const json_t *value = field(r, object, name, JSON_INTEGER, range);
  if (!value) return otherwise;
  if (json_integer_value(value) >= least && json_integer_value(value) <= most)
    return json_integer_value(value);
  refuse(r, name, range);
  return otherwise;
}

static double read_number(reader *r, const json_t *object, const char *name, double otherwise) {
  const json_t *value = field(r, object, name, JSON_REAL, "a number from 0 up");
  if (json_number_value(value) < 0) refuse(r, name, "a number from 0 up");
  return value ? json_number_value(value) : otherwise;
}

static path_list read_paths(reader *r, const json_t *object, const char *name) {
  const json_t *list = field(r, object, name, JSON_ARRAY, "a list of paths");
  path_list paths = {0};
  for (size_t i = 0; i < json_array_size(list); i++) {
    if (json_is_string(json_array_get(list, i)))
      VEC_PUSH(r->memory, paths, copy_string(r, json_array_get(list, i)));
    else
      refuse(r, name, "a list of paths");
  }
  return paths;
}

// The default is the first.
static size_t read_choice(reader *r, const json_t *object, const char *name,
                          const char *const *choices, size_t count) {
  const char *text = read_text(r, object, name, choices[0]), *all = choices[0];
  for (size_t i = 0; i < count; i++) {
    if (str_equal(text, choices[i])) return i;
    if (i) all = arena_format(r->memory, "%s, %s", all, choices[i]);
  }
  refuse(r, name, arena_format(r->memory, "one of %s; not \"%s\"", all, text));
  return 0;
}

static engine_kind read_engine(reader *r, const json_t *object, const char *name) {
  return (engine_kind)read_choice(r, object, name, engine_names, COUNT_OF(engine_names));
}

// The name only tunes the code. That of another machine's own CPU may be unknown here.
static void describe_cpu(reader *r, const char *arch, const char *cpu, target_info *out) {
  bool is_arm = arch && str_equal(arch, "aarch64");
  if (arch && !is_arm && !str_equal(arch, "x86_64")) refuse(r, "arch", "x86_64 or aarch64");
  size_t earlier = diag_count(r->diag);
  if (cpu_describe(r->diag, r->memory, cpu, out) == KILN_OK &&
      (!arch || str_equal(arch, out->arch)))
    return;
  diag_truncate(r->diag, earlier);
  const char *plainest = is_arm ? "aarch64" : "x86-64";
  if (cpu)
    diag_report(r->diag, DIAG_WARNING, place_of(r, "cpu"), "unknown CPU '%s'; tuning for %s", cpu,
                plainest);
  if (cpu_describe(r->diag, r->memory, plainest, out) != KILN_OK) r->status = KILN_BUG;
}

static void describe_gpu(reader *r, const char *arch, target_info *out) {
  size_t earlier = diag_count(r->diag);
  if (cuda_describe(r->diag, arch, out) == KILN_OK) return;
  diag_truncate(r->diag, earlier);
  refuse(r, "arch", arena_format(r->memory, "a GPU that this kiln knows, not \"%s\"", arch));
  out->features = "";
}

static bool is_feature_list(const char *text) {
  for (const char *at = text;; at++) {
    size_t length =
        *at == '+' || *at == '-' ? strspn(at + 1, "abcdefghijklmnopqrstuvwxyz0123456789.-_") : 0;
    if (!length) return false;
    at += 1 + length;
    if (*at != ',') return !*at;
  }
}

static void read_target(reader *r, const json_t *root, bundle *b) {
  const json_t *object = field(r, root, "target", JSON_OBJECT, "an object");
  b->engine = read_engine(r, object, "name");
  const char *arch = read_text(r, object, "arch", NULL);
  if (engine_is_gpu(b->engine))
    describe_gpu(r, arch, &b->target);
  else
    describe_cpu(r, arch, read_text(r, object, "cpu", NULL), &b->target);
  b->target.simulated = b->engine == ENGINE_CUDA_SIM;
  b->target.features = read_text(r, object, "features", b->target.features);
  if (!is_feature_list(b->target.features)) refuse(r, "features", "a list such as +avx,+fma");
  for (size_t i = 0; i < COUNT_OF(target_numbers); i++) {
    int64_t *number = (int64_t *)((char *)&b->target + target_numbers[i].offset);
    *number = read_integer(r, object, target_numbers[i].name, target_numbers[i].least,
                           target_numbers[i].most, *number);
  }
  if (b->target.vector_bytes & (b->target.vector_bytes - 1))
    refuse(r, "vector_bytes", "a power of two");
  for (size_t i = 0; i < COUNT_OF(target_switches); i++) {
    const json_t *value = field(r, object, target_switches[i].name, JSON_TRUE, "true or false");
    if (value) *(bool *)((char *)&b->target + target_switches[i].offset) = json_is_true(value);
  }
}

static void read_params(reader *r, const json_t *root, bundle *b) {
  json_t *object = field(r, root, "parameters", JSON_OBJECT, "an object"), *value;
  const char *name;
  json_object_foreach(object, name, value) {
    if (json_is_string(value))
      VEC_PUSH(r->memory, b->params,
               (script_param){arena_format(r->memory, "%s", name), copy_string(r, value)});
    else
      refuse(r, "parameters", "an object of strings");
  }
}

static replay_failure read_failure(reader *r, const json_t *root) {
  const json_t *object = field(r, root, "failure", JSON_OBJECT, "an object");
  const char *kinds[FAILURE_KIND_COUNT];
  for (failure_kind kind = 0; kind < FAILURE_KIND_COUNT; kind++)
    kinds[kind] = replay_failure_name(kind);
  replay_failure f = {(failure_kind)read_choice(r, object, "kind", kinds, COUNT_OF(kinds))};
  f.stage = read_text(r, object, "stage", NULL);
  f.step = read_text(r, object, "step", NULL);
  f.message = read_text(r, object, "message", NULL);
  f.script_file = read_text(r, object, "script_file", NULL);
  f.script_line = (uint32_t)read_integer(r, object, "script_line", 0, UINT32_MAX, 0);
  return f;
}

static kiln_status read_root(reader *r, const json_t *root, bundle *b, bundle_layout *layout) {
  if (!str_equal(read_text(r, root, "format", ""), FORMAT)) refuse(r, "format", "\"" FORMAT "\"");
  int64_t version = read_integer(r, root, "version", 1, INT32_MAX, 0);
  if (!version) refuse(r, "version", "given");
  TRY(r->status);
  if (version > BUNDLE_VERSION)
    return diag_invalid(r->diag, place_of(r, "version"),
                        "the bundle is of version %" PRId64 ", and this kiln reads those up to %d; "
                        "replay it with a newer kiln",
                        version, BUNDLE_VERSION);
  b->name = read_text(r, root, "dispatch", "dispatch");
  b->origin = read_text(r, root, "location", NULL);
  b->failure = read_failure(r, root);
  read_target(r, root, b);
  read_params(r, root, b);
  layout->module_folder = read_text(r, root, "module_folder", ".");
  layout->modules = read_paths(r, root, "modules");
  layout->inputs = read_paths(r, root, "inputs");
  layout->expected = read_paths(r, root, "expected_outputs");
  b->has_inputs = json_is_array(json_object_get(root, "inputs"));
  b->check = (check_mode)read_choice(r, root, "check", check_names, COUNT_OF(check_names));
  b->reference = read_engine(r, root, "check_with");
  b->allowed.atol = read_number(r, root, "atol", -1);
  b->allowed.rtol = read_number(r, root, "rtol", -1);
  b->threads = (size_t)read_integer(r, root, "threads", 1, MAX_THREADS, 0);
  b->timeout = read_number(r, root, "timeout", 0);
  return r->status;
}

kiln_status manifest_read(diag_engine *diag, arena *memory, const source_file *file, bundle *b,
                          bundle_layout *layout) {
  TRY(encoding_check(diag, file));
  const char *end = file->text + file->length, *text = encoding_skip_mark(file->text, end);
  json_error_t error;
  json_t *root = json_loadb(text, (size_t)(end - text), JSON_REJECT_DUPLICATES, &error);
  if (!root) {
    location where = {file, (uint32_t)max_i64(error.line, 1), (uint32_t)max_i64(error.column, 0)};
    return diag_invalid(diag, &where, "this is not JSON: %s", error.text);
  }
  kiln_status status = read_root(&(reader){diag, memory, file}, root, b, layout);
  json_decref(root);
  return status;
}
