// candidate.c: see candidate.h.
#include "driver/tune/candidate.h"

#include "core/ops/func.h"

static void send_record(process_channel *parent, strbuf *record) {
  process_send(parent, record->data, record->length);
  strbuf_destroy(record);
}

void reply_text(process_channel *parent, reply_kind kind, const char *text) {
  strbuf record = {0};
  record_word(&record, kind);
  record_text(&record, text);
  send_record(parent, &record);
}

void reply_numbers(process_channel *parent, reply_kind kind, const double *numbers, size_t count) {
  strbuf record = {0};
  record_word(&record, kind);
  if (count) strbuf_append(&record, numbers, count * sizeof *numbers);
  send_record(parent, &record);
}

static void send_report(candidate *c) {
  const script_report *report = &c->outcome->report;
  for (; c->asks_sent < report->asks.count; c->asks_sent++) {
    script_ask ask = report->asks.at[c->asks_sent];
    strbuf record = {0};
    record_word(&record, REPLY_ASK);
    record_text(&record, ask.name);
    for (size_t i = 0; i < ask.choices.count; i++) record_text(&record, ask.choices.at[i]);
    record_text(&record, NULL);
    send_record(c->parent, &record);
  }
  for (; c->modules_sent < report->lookups.count; c->modules_sent++)
    reply_text(c->parent, REPLY_MODULE, report->lookups.at[c->modules_sent].path);
  if (report->uses_library) reply_numbers(c->parent, REPLY_LIBRARY, NULL, 0);
}

static void before_step(void *user, const script_call *call) {
  (void)call;
  send_report(user);
}

void candidate_send_failure(const candidate *c) {
  const diag_engine *diag = &c->outcome->diag;
  size_t i = diag_find_error(diag, 0);
  reply_text(c->parent, REPLY_REFUSED,
             i < diag_count(diag) ? diag->messages.at[i].message : "it failed");
}

static bool went_well(const candidate *c, kiln_status status) {
  if (status != KILN_OK) candidate_send_failure(c);
  return status == KILN_OK;
}

candidate *candidate_schedule(const tuning_subject *subject, script_params values,
                              process_channel *parent) {
  candidate *c = memory_allocate(1, sizeof *c);
  *c = (candidate){subject, parent, subject->source, subject->recipe, {{before_step, .user = c}}};
  c->source.tuned = values;
  c->recipe.script.lists_params = true;
  c->recipe.monitor = &c->monitor;
  c->outcome = dispatch_outcome_create(&c->recipe);
  c->work = dispatch_work_create(&c->source, &c->recipe, c->outcome);
  dispatch_work_advance(c->work, PHASE_SCHEDULED);
  send_report(c);
  return c;
}

bool candidate_load(candidate *c) {
  const tuning_subject *s = c->subject;
  dispatch_work_advance(c->work, PHASE_CODE);
  return went_well(c, c->outcome->status) &&
         went_well(c, solo_load(&c->outcome->diag, &c->source, &c->outcome->code,
                                s->recipe.script.target, s->threads, s->arguments, &c->code));
}

bool candidate_call(candidate *c, double *seconds) {
  return went_well(c, solo_call(&c->code, seconds));
}

bool candidate_time(candidate *c, double duration, double *seconds) {
  return went_well(c, solo_time(&c->code, duration, seconds));
}

void candidate_send_results(const candidate *c) {
  strbuf all = {0}, record = {0};
  record_word(&all, 0);
  for (size_t i = 0; i < func_type(c->source.func)->results.count; i++) {
    const host_tensor *result = &c->code.results[i];
    record_bytes(&all, result->shape, result->rank * sizeof *result->shape);
    record_digest(&all, digest_of(result->data, tensor_bytes(result)));
  }
  record_word(&record, REPLY_RESULTS);
  record_digest(&record, digest_finish(&all));
  send_record(c->parent, &record);
}
