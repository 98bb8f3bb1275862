// keys.c: see keys.h.
#include "driver/tune/keys.h"

#include "core/ops/func.h"
#include "core/support/encoding.h"
#include "core/text/text.h"

enum { HASHED_ELEMENTS = 16 };
// In place of a module's path, which always ends in `.lua`.
#define LIBRARY "kiln"
#define SCRIPT ""

static const char *hash_of(arena *memory, const char *text, size_t length) {
  return digest_hex(memory, digest_of(text, length));
}

// Destroys the buffer.
static const char *hash_finish(arena *memory, strbuf *text) {
  const char *hash = hash_of(memory, strbuf_text(text), text->length);
  strbuf_destroy(text);
  return hash;
}

const char *key_of_dispatch(arena *memory, ir_context *ctx, const dispatch_source *source) {
  text_options options = {.elide_constants = HASHED_ELEMENTS};
  strbuf text = {0}, func = {0};
  for (size_t i = 0; i + 1 < source->roots.count; i++)
    text_print(ctx, source->roots.at[i], &options, &text);
  text_print(ctx, source->func, &options, &func);
  const char *name = strchr(func.data, '@') + 1;
  strbuf_puts(&text, strchr(*name == '"' ? strchr(name + 1, '"') : name, '('));
  strbuf_destroy(&func);
  return hash_finish(memory, &text);
}

const char *key_with_name(arena *memory, const char *key, const dispatch_source *source) {
  strbuf text = {0};
  strbuf_printf(&text, "%s@%s", key, func_name(source->func));
  return hash_finish(memory, &text);
}

// The same however the file was saved: without a mark, and with one LF after each line.
static const char *hash_script(arena *memory, const source_file *file) {
  const char *end = file->text + file->length;
  strbuf text = {0};
  for (const char *at = encoding_skip_mark(file->text, end); at < end; at++)
    if (*at != '\r' || at + 1 == end || at[1] != '\n') strbuf_putc(&text, *at);
  if (text.length && end[-1] != '\n') strbuf_putc(&text, '\n');
  return hash_finish(memory, &text);
}

static const char *hash_file(tuning_keys *k, const char *path) {
  const script_options *script = k->script;
  if (str_equal(path, SCRIPT)) return hash_script(k->memory, script->source);
  if (!str_equal(path, LIBRARY)) {
    const source_file *file = script_look_up(k->memory, script->folder, path).file;
    return file ? hash_script(k->memory, file) : "absent";
  }
  strbuf text = {0};
  for (const script_module *m = script->library; m->name; m++)
    strbuf_printf(&text, "%s\n%s", m->name, m->source.text);
  return hash_finish(k->memory, &text);
}

static const char *current_hash(tuning_keys *k, const char *path) {
  void **hash = byte_map_slot(k->memory, &k->hashes, path, strlen(path) + 1);
  if (!*hash) *hash = (void *)hash_file(k, path);
  return *hash;
}

static const char *kind_of(const target_info *target) {
  return target->kind == TARGET_CUDA ? "cuda" : "cpu";
}

tuning_entry keys_entry(tuning_keys *k, const script_report *report) {
  const target_info *target = k->script->target;
  tuning_entry e = {.script = current_hash(k, SCRIPT),
                    .kind = kind_of(target),
                    .cpu = target->cpu,
                    .exact = target->exact};
  if (report->uses_library)
    VEC_PUSH(k->memory, e.modules, (script_param){LIBRARY, current_hash(k, LIBRARY)});
  for (size_t i = 0; i < report->lookups.count; i++) {
    const char *path = report->lookups.at[i].path;
    if (!script_param_value(e.modules, path))
      VEC_PUSH(k->memory, e.modules, (script_param){path, current_hash(k, path)});
  }
  return e;
}

const char *keys_mismatch(tuning_keys *k, const tuning_entry *e) {
  const target_info *target = k->script->target;
  if (!str_equal(e->kind, kind_of(target)) || !str_equal(e->cpu, target->cpu))
    return arena_format(k->memory, "it was tuned for %s, not %s", e->cpu, target->cpu);
  if (e->exact != target->exact)
    return e->exact ? "it was tuned with --exact" : "it was tuned without --exact";
  if (!str_equal(e->script, current_hash(k, SCRIPT))) return "the script has changed";
  for (size_t i = 0; i < e->modules.count; i++) {
    script_param module = e->modules.at[i];
    if (str_equal(module.value, current_hash(k, module.name))) continue;
    if (str_equal(module.name, LIBRARY)) return "kiln's library of scripts has changed";
    return arena_format(k->memory, "the module %s has changed", module.name);
  }
  return NULL;
}
