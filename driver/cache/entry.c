// entry.c: see entry.h. Which modules a script requires, and whether it reads a name or a location,
// is known only once it has run. So the record under the key of all the rest opens with that list.
// If the list is empty the outcome follows; otherwise it is under a second key, which also covers
// what the list names. A stale list can only cause a miss, since that key covers the list itself.
#include "driver/cache/entry.h"

#include "core/ops/func.h"

// Keys

static void write_target(strbuf *r, const target_info *t) {
  const char *texts[] = {t->triple, t->cpu, t->features, t->arch};
  int64_t numbers[] = {t->kind,      t->vector_bytes, t->vector_registers, t->has_fma,
                       t->has_masks, t->cache_line,   t->l1_bytes,         t->l2_bytes,
                       t->l3_bytes,  t->exact,        t->simulated,        t->allows_tf32};
  for (size_t i = 0; i < COUNT_OF(texts); i++) record_text(r, texts[i]);
  record_bytes(r, numbers, sizeof numbers);
}

static void write_script(strbuf *r, const script_options *script) {
  const source_file *file = script->source;
  const char *slash = file ? strrchr(file->name, '/') : NULL;
  record_word(r, file ? 1 + script->is_inline : 0);
  if (!file) return;
  record_text(r, slash ? slash + 1 : file->name); // Lua's messages have it.
  record_bytes(r, file->text, file->length);
  for (size_t i = 0; i < script->param_count; i++) {
    record_text(r, script->params[i].name);
    record_text(r, script->params[i].value);
  }
}

static digest first_key(const cache_store *cache, const dispatch_source *source,
                        const dispatch_recipe *recipe) {
  strbuf r = {0};
  record_digest(&r, cache->build);
  record_digest(&r, source->fingerprint);
  record_word(&r, source->tuned.count);
  for (size_t i = 0; i < source->tuned.count; i++) {
    record_text(&r, source->tuned.at[i].name);
    record_text(&r, source->tuned.at[i].value);
  }
  record_word(&r, recipe->wants_remarks);
  write_target(&r, recipe->script.target);
  write_script(&r, &recipe->script);
  return digest_finish(&r);
}

static bool needs_second_key(const dispatch_outcome *o) {
  return o->identity_read || o->report.lookups.count;
}

static void write_identity(strbuf *r, const dispatch_source *source) {
  record_text(r, func_name(source->func));
  for (size_t i = 0; i < source->ops.count; i++) {
    const location *place = source->ops.at[i]->loc;
    record_text(r, place && place->file ? place->file->name : NULL);
    record_word(r, place ? (uint64_t)place->line << 32 | place->column : 0);
  }
}

static digest second_key(digest first, const dispatch_source *source, const dispatch_outcome *o) {
  strbuf r = {0};
  record_digest(&r, first);
  record_word(&r, o->identity_read);
  if (o->identity_read) write_identity(&r, source);
  for (size_t i = 0; i < o->report.lookups.count; i++) {
    const script_lookup *module = &o->report.lookups.at[i];
    record_text(&r, module->path);
    record_word(&r, module->state);
    if (module->file) record_bytes(&r, module->file->text, module->file->length);
  }
  return digest_finish(&r);
}

static void write_list(strbuf *r, const dispatch_outcome *o) {
  record_word(r, o->identity_read);
  for (size_t i = 0; i < o->report.lookups.count; i++) record_text(r, o->report.lookups.at[i].path);
  record_text(r, NULL);
}

// Reads the modules as they are now.
static void read_list(record_reader *r, const dispatch_recipe *recipe, dispatch_outcome *o) {
  arena *memory = &o->diag.memory;
  o->identity_read = record_read_word(r);
  for (const char *path; (path = record_read_text(r));)
    VEC_PUSH(memory, o->report.lookups, script_look_up(memory, recipe->script.folder, path));
}

// Messages

typedef VEC(const source_file *) source_files;

// Those that a message can point into, other than through an op. Some are NULL.
static source_files script_files(arena *memory, const dispatch_recipe *recipe,
                                 const dispatch_outcome *o) {
  source_files files = {0};
  VEC_PUSH(memory, files, NULL);
  VEC_PUSH(memory, files, recipe->script.source);
  for (const script_module *m = recipe->script.library; m && m->name; m++)
    VEC_PUSH(memory, files, &m->source);
  for (size_t i = 0; i < o->report.lookups.count; i++)
    VEC_PUSH(memory, files, o->report.lookups.at[i].file);
  return files;
}

static void write_messages(strbuf *r, source_files files, const diag_engine *diag) {
  for (size_t i = 0; i < diag_count(diag); i++) {
    const diagnostic *m = &diag->messages.at[i];
    size_t file = files.count - 1;
    while (file && files.at[file] != m->where.file) file--;
    record_text(r, m->message);
    record_word(r, m->severity);
    record_word(r, file);
    record_word(r, m->where.op_number ? 0 : (uint64_t)m->where.line << 32 | m->where.column);
    record_word(r, m->where.op_number);
  }
  record_text(r, NULL);
}

// Reads a number that must be below `end`.
static uint32_t read_below(record_reader *r, size_t end) {
  uint64_t number = record_read_word(r);
  r->failed |= number >= end;
  return r->failed ? 0 : (uint32_t)number;
}

static void read_messages(record_reader *r, source_files files, size_t ops, diag_engine *diag) {
  for (const char *message; (message = record_read_text(r));) {
    diag_severity severity = read_below(r, DIAG_NOTE + 1);
    const source_file *file = files.at[read_below(r, files.count)];
    uint64_t place = record_read_word(r);
    location where = {file, place >> 32, (uint32_t)place, .op_number = read_below(r, ops + 1)};
    diag_report(diag, severity, &where, "%s", message);
  }
}

// Kernels, without the elements that the source holds

static void write_kernel(strbuf *r, const dispatch_outcome *o) {
  const kernel *k = &o->code;
  record_text(r, k->symbol);
  record_bytes(r, k->object, k->object_size);
  for (size_t i = 0; i < k->sites.count; i++) {
    record_text(r, k->sites.at[i].message);
    record_word(r, k->sites.at[i].op);
    record_word(r, k->sites.at[i].has_values);
  }
  record_text(r, NULL);
  record_word(r, k->constants.count);
  for (size_t i = 0; i < k->constants.count; i++) {
    kernel_constant constant = k->constants.at[i];
    record_word(r, (uint64_t)o->constant_ops.at[i]);
    record_word(r, constant.size);
    record_word(r, constant.copies);
    if (!o->constant_ops.at[i]) record_bytes(r, constant.data, constant.size);
  }
}

static void read_constant(record_reader *r, ir_ops ops, dispatch_outcome *o) {
  arena *memory = &o->diag.memory;
  uint32_t op = read_below(r, ops.count + 1);
  kernel_constant constant = {.size = record_read_word(r)};
  constant.copies = record_read_word(r);
  if (op) {
    constant.data = dispatch_elements_of(ops.at[op - 1]);
  } else {
    size_t length;
    const char *elements = record_read_bytes(r, &length);
    constant.data = arena_copy(memory, elements, length, 1); // A record aligns nothing.
  }
  VEC_PUSH(memory, o->constant_ops, op);
  VEC_PUSH(memory, o->code.constants, constant);
}

static void read_kernel(record_reader *r, ir_ops ops, dispatch_outcome *o) {
  kernel *k = &o->code;
  k->symbol = record_read_text(r);
  k->object = record_read_bytes(r, &k->object_size);
  for (const char *message; (message = record_read_text(r));) {
    kernel_site site = {read_below(r, ops.count + 1), .message = message};
    site.has_values = record_read_word(r);
    VEC_PUSH(&o->diag.memory, k->sites, site);
  }
  for (uint64_t left = record_read_word(r); left && !r->failed; left--) read_constant(r, ops, o);
}

// Outcomes

static void write_outcome(strbuf *r, const dispatch_recipe *recipe, const dispatch_outcome *o) {
  arena memory = {0};
  write_messages(r, script_files(&memory, recipe, o), &o->diag);
  record_word(r, o->diag.wants_remarks);
  record_bytes(r, o->printed.data, o->printed.length);
  record_text(r, o->report.strategy);
  record_text(r, o->report.fallback);
  record_word(r, o->scalar_op);
  for (size_t i = 0; i < recipe->script.param_count; i++) record_word(r, o->params[i].used);
  for (size_t i = 0; i < o->report.asks.count; i++) record_text(r, o->report.asks.at[i].name);
  record_text(r, NULL);
  write_kernel(r, o);
  arena_destroy(&memory);
}

static bool read_outcome(record_reader *r, ir_ops ops, const dispatch_recipe *recipe,
                         dispatch_outcome *o) {
  read_messages(r, script_files(&o->diag.memory, recipe, o), ops.count, &o->diag);
  o->diag.wants_remarks = record_read_word(r);
  size_t length;
  const char *printed = record_read_bytes(r, &length);
  strbuf_append(&o->printed, printed, length);
  o->report.strategy = record_read_text(r);
  o->report.fallback = record_read_text(r);
  o->scalar_op = read_below(r, ops.count + 1);
  for (size_t i = 0; i < recipe->script.param_count; i++) o->params[i].used = record_read_word(r);
  for (const char *name; (name = record_read_text(r));)
    VEC_PUSH(&o->diag.memory, o->report.asks, (script_ask){name});
  read_kernel(r, ops, o);
  return !r->failed && r->at == r->end;
}

dispatch_outcome *cache_find_outcome(const cache_store *cache, const dispatch_source *source,
                                     const dispatch_recipe *recipe) {
  dispatch_outcome *o = dispatch_outcome_create(recipe);
  digest key = first_key(cache, source, recipe);
  record_reader r;
  bool found = cache_get(cache, key, &o->diag.memory, &r);
  if (found) read_list(&r, recipe, o);
  if (found && needs_second_key(o))
    found = cache_get(cache, second_key(key, source, o), &o->diag.memory, &r);
  o->from_cache = found && read_outcome(&r, source->ops, recipe, o);
  if (o->from_cache) return o;
  dispatch_outcome_destroy(o);
  return NULL;
}

void cache_keep_outcome(const cache_store *cache, const dispatch_source *source,
                        const dispatch_recipe *recipe, const dispatch_outcome *outcome) {
  digest key = first_key(cache, source, recipe);
  strbuf r = {0};
  write_list(&r, outcome);
  if (needs_second_key(outcome)) {
    cache_put(cache, key, &r);
    strbuf_truncate(&r, 0);
    key = second_key(key, source, outcome);
  }
  write_outcome(&r, recipe, outcome);
  cache_put(cache, key, &r);
  strbuf_destroy(&r);
}
