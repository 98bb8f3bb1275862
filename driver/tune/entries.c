// entries.c: see entries.h. Fields that this version does not know are ignored.
#include "driver/tune/entries.h"

#include "core/support/encoding.h"
#include "driver/data/json.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#define LINE_START "{\"version\":"
enum { JSON_DIGITS = 6 };

const char *const trial_status_names[TRIAL_STATUS_COUNT] = {"ok", "refused", "wrong", "slow",
                                                            "crashed"};

// Reading

typedef struct {
  arena *memory;
  diag_engine *diag;
  location where;
} reader;

static const char *kept(const reader *r, const char *text) {
  return text ? arena_string(r->memory, text, strlen(text)) : NULL;
}

static kiln_status read_texts(const reader *r, const char *field, json_t *object,
                              script_params *out) {
  if (object && !json_is_object(object))
    return diag_invalid(r->diag, &r->where, "\"%s\" must be an object", field);
  const char *name;
  json_t *value;
  json_object_foreach(object, name, value) {
    if (!json_is_string(value))
      return diag_invalid(r->diag, &r->where, "in \"%s\", the value of \"%s\" must be a string",
                          field, name);
    VEC_PUSH(r->memory, *out, (script_param){kept(r, name), kept(r, json_string_value(value))});
  }
  return KILN_OK;
}

static kiln_status read_outcome(const reader *r, const char *kind, const char *status,
                                tuning_entry *e) {
  e->is_winner = str_equal(kind, "winner");
  if (!e->is_winner && !str_equal(kind, "trial"))
    return diag_invalid(r->diag, &r->where, "\"kind\" must be \"trial\" or \"winner\"");
  while (e->status < TRIAL_STATUS_COUNT && !str_equal(status, trial_status_names[e->status]))
    e->status++;
  if (e->status == TRIAL_STATUS_COUNT)
    return diag_invalid(r->diag, &r->where, "unknown \"status\" \"%s\"", status);
  if (!e->is_winner && e->status == TRIAL_OK && !(e->seconds > 0))
    return diag_invalid(r->diag, &r->where, "a trial that is \"ok\" needs a positive \"ms\"");
  return KILN_OK;
}

static kiln_status read_fields(const reader *r, json_t *line, tuning_entry *e) {
  const char *kind, *status = trial_status_names[TRIAL_OK];
  json_t *modules = NULL, *params;
  json_int_t threads = 0, shard = 1, shards = 1;
  int exact;
  json_error_t error;
  if (json_unpack_ex(
          line, &error, 0,
          "{s:s, s:s, s:s, s?o, s:{s:s, s:s, s:b}, s:o, s?s, s?I, s?s, s?F, s?F, s?[II]}", "kind",
          &kind, "dispatch", &e->dispatch, "script", &e->script, "modules", &modules, "target",
          "kind", &e->kind, "cpu", &e->cpu, "exact", &exact, "params", &params, "name", &e->name,
          "threads", &threads, "status", &status, "ms", &e->seconds, "default_ms",
          &e->default_seconds, "shard", &shard, &shards) != 0)
    return diag_invalid(r->diag, &r->where, "this is no tuning entry: %s", error.text);
  const char **texts[] = {&e->dispatch, &e->script, &e->kind, &e->cpu, &e->name};
  for (size_t i = 0; i < COUNT_OF(texts); i++) *texts[i] = kept(r, *texts[i]);
  e->exact = exact;
  e->threads = threads;
  e->shard = (tuning_shard){shard, shards};
  e->seconds /= 1e3;
  e->default_seconds /= 1e3;
  TRY(read_texts(r, "modules", modules, &e->modules));
  TRY(read_texts(r, "params", params, &e->params));
  return read_outcome(r, kind, status, e);
}

static kiln_status read_entry(const reader *r, json_t *line, tuning_entries *entries) {
  json_t *version = json_object_get(line, "version");
  if (!json_is_integer(version))
    return diag_invalid(r->diag, &r->where, "this is no tuning entry: it has no \"version\"");
  if (json_integer_value(version) != TUNING_VERSION)
    return diag_invalid(r->diag, &r->where,
                        "this entry is of version %lld, but this kiln reads version %d",
                        (long long)json_integer_value(version), TUNING_VERSION);
  tuning_entry e = {r->where, .name = "?"};
  TRY(read_fields(r, line, &e));
  VEC_PUSH(r->memory, *entries, e);
  return KILN_OK;
}

// Whether it is the start of an entry, and faultless up to its end. `kiln tune` erases such a line.
static bool is_cut_off(const char *text, size_t length, const json_error_t *error) {
  enum { MAX_PART_OF_A_CHARACTER = 3 };
  size_t start = length < strlen(LINE_START) ? length : strlen(LINE_START);
  size_t unread = json_error_code(error) == json_error_invalid_utf8 ? MAX_PART_OF_A_CHARACTER : 0;
  return memcmp(text, LINE_START, start) == 0 && (size_t)error->position + unread >= length &&
         json_error_code(error) != json_error_end_of_input_expected;
}

// `*was_cut_off` is NULL for a line that has its end.
static kiln_status read_line(const reader *r, const char *text, size_t length,
                             tuning_entries *entries, bool *was_cut_off) {
  if (strspn(text, " \t") >= length) return KILN_OK;
  json_error_t error;
  json_t *line = json_loadb(text, length, JSON_REJECT_DUPLICATES, &error);
  if (!line && was_cut_off && (*was_cut_off = is_cut_off(text, length, &error))) return KILN_OK;
  if (!line) {
    location where = {r->where.file, r->where.line, (uint32_t)max_i64(error.column, 0)};
    return diag_invalid(r->diag, &where, "this is no line of a tuning file: %s", error.text);
  }
  kiln_status status = read_entry(r, line, entries);
  json_decref(line);
  return status;
}

kiln_status entries_read(arena *memory, diag_engine *diag, const source_file *file,
                         tuning_entries *entries, size_t *out_length) {
  TRY(encoding_check(diag, file));
  reader r = {memory, diag, {file, 1}};
  const char *text = file->text, *last = text + file->length;
  bool was_cut_off = false;
  for (const char *at = text; at < last; r.where.line++) {
    at = text = encoding_skip_mark(at, last); // Joined files have a mark each.
    while (at < last && *at != '\r' && *at != '\n') at++;
    TRY(read_line(&r, text, (size_t)(at - text), entries, at == last ? &was_cut_off : NULL));
    at += at < last && *at == '\r';
    at += at < last && *at == '\n';
  }
  *out_length = was_cut_off ? (size_t)(text - file->text) : file->length;
  if (was_cut_off)
    diag_report(diag, DIAG_WARNING, NULL, "the last line of '%s' was cut off, and is left out",
                file->name);
  return KILN_OK;
}

// Writing

static kiln_status refuse_writing(const tuning_writer *w, diag_engine *diag) {
  return diag_invalid(diag, NULL, "cannot write '%s': %s", w->path, strerror(errno));
}

// Takes back the part of a line that a full disk has let through: files are joined with `cat`.
static kiln_status append(const tuning_writer *w, diag_engine *diag, const char *text,
                          size_t length) {
  off_t start = lseek(w->fd, 0, SEEK_END);
  for (size_t done = 0; done < length;) {
    ssize_t written = write(w->fd, text + done, length - done);
    if (written > 0) done += (size_t)written;
    if (written >= 0 || errno == EINTR) continue;
    kiln_status status = refuse_writing(w, diag);
    if (start >= 0 && ftruncate(w->fd, start) != 0)
      diag_note(diag, NULL, "its last line may be cut off");
    return status;
  }
  return KILN_OK;
}

kiln_status writer_open(diag_engine *diag, const char *path, const source_file *known,
                        size_t length, tuning_writer *out) {
  *out = (tuning_writer){path, open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666)};
  if (out->fd < 0 || (known && length < known->length && ftruncate(out->fd, (off_t)length) != 0))
    return refuse_writing(out, diag);
  return known && length && known->text[length - 1] != '\n' ? append(out, diag, "\n", 1) : KILN_OK;
}

// NULL if a text is not UTF-8.
static json_t *texts_json(script_params list) {
  json_t *object = json_object();
  for (size_t i = 0; i < list.count; i++) {
    if (json_object_set_new(object, list.at[i].name, json_string(list.at[i].value)) == 0) continue;
    json_decref(object);
    return NULL;
  }
  return object;
}

// NULL for a search that is not shared.
static json_t *shard_json(tuning_shard shard) {
  if (shard.count <= 1) return NULL;
  return json_pack("[II]", (json_int_t)shard.number, (json_int_t)shard.count);
}

static json_t *entry_json(const tuning_entry *e) {
  bool is_timed = e->status == TRIAL_OK;
  // clang-format off
  return json_pack(
      "{s:i, s:s, s:o*, s:o, s:s*, s:o*, s:o*, s:o*, s:s, s:s, s:o, s:{s:s, s:s, s:b}, s:I, s:o*}",
      "version", TUNING_VERSION,
      "kind", e->is_winner ? "winner" : "trial",
      "name", json_string(e->name),
      "params", texts_json(e->params),
      "status", e->is_winner ? NULL : trial_status_names[e->status],
      "message", json_string(e->message),
      "ms", is_timed ? json_real(1e3 * e->seconds) : NULL,
      "default_ms", e->is_winner ? json_real(1e3 * e->default_seconds) : NULL,
      "dispatch", e->dispatch,
      "script", e->script,
      "modules", texts_json(e->modules),
      "target", "kind", e->kind, "cpu", e->cpu, "exact", e->exact,
      "threads", (json_int_t)e->threads,
      "shard", shard_json(e->shard));
  // clang-format on
}

kiln_status writer_add(const tuning_writer *w, diag_engine *diag, const tuning_entry *entry) {
  json_t *json = entry_json(entry);
  if (!json)
    return diag_invalid(diag, NULL, "a tuning file cannot hold a parameter that is not UTF-8 text");
  strbuf line = {0};
  json_finish(json, JSON_COMPACT | JSON_REAL_PRECISION(JSON_DIGITS), &line);
  kiln_status status = append(w, diag, line.data, line.length);
  strbuf_destroy(&line);
  return status;
}

// Not every file system can sync.
static bool sync_file(int fd) {
  return fdatasync(fd) == 0 || errno == EINVAL || errno == ENOSYS || errno == EOPNOTSUPP;
}

kiln_status writer_close(tuning_writer *w, diag_engine *diag) {
  if (!w->path || w->fd < 0) return KILN_OK;
  kiln_status status = sync_file(w->fd) ? KILN_OK : refuse_writing(w, diag);
  if (close(w->fd) != 0 && status == KILN_OK) status = refuse_writing(w, diag);
  *w = (tuning_writer){0};
  return status;
}
