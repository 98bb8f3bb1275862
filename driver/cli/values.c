// values.c: see values.h.
#include "driver/cli/values.h"

#include "core/ops/func.h"
#include "driver/data/literal.h"
#include "driver/data/npy.h"
#include "driver/outputs.h"

// For results that nobody asked for; `--output=-` prints all.
enum { MAX_PRINTED_ELEMENTS = 1024 };
static const double DEFAULT_TOLERANCE = 1e-4;

void values_drop_results(call *c) { host_tensors_clear(c->results); }

void values_destroy(call *c) {
  random_cancel(c->filling);
  c->filling = NULL;
  host_tensors_clear(c->arguments);
  host_tensors_clear(c->expected);
  host_tensors_clear(c->results);
}

static bool is_ignored(value_spec expected) {
  return !*expected.text || str_equal(expected.text, "(ignored)");
}

static kiln_status check_passable(session *s, const call *c, ir_types types) {
  for (size_t i = 0; i < types.count; i++)
    if (!types.at[i]->element || types.at[i]->shape.count > MAX_RANK)
      return diag_error(&s->diag, c->func->loc, "cannot call @%s: kiln has no values of type %s",
                        func_name(c->func), text_of_type(c->ctx, types.at[i]));
  return KILN_OK;
}

// Leaving a flag out altogether is always allowed.
static kiln_status check_count(session *s, const ir_op *func, size_t wanted, const char *noun,
                               value_specs given, const char *flag) {
  if (!given.count || given.count == wanted) return KILN_OK;
  return diag_invalid(&s->diag, func->loc, "@%s has %zu %s%s, but %s is given %zu time%s",
                      func_name(func), wanted, noun, wanted == 1 ? "" : "s", flag, given.count,
                      given.count == 1 ? "" : "s");
}

static const char *abbreviated(session *s, const char *text) {
  enum { MAX_QUOTED = 100 };
  if (strlen(text) <= MAX_QUOTED || strchr(text, '@')) return text;
  return arena_format(&s->files.memory, "%.*s...", MAX_QUOTED, text);
}

static kiln_status load_value(session *s, const char *flag, value_spec spec, const ir_type *type,
                              host_tensor *out) {
  kiln_status status = value_load(&s->files, &s->diag, spec, type, out);
  if (status != KILN_OK && !spec.where)
    diag_note(&s->diag, NULL, "in %s=%s", flag, abbreviated(s, spec.text));
  return status;
}

static kiln_status load_argument(session *s, call *c, size_t i) {
  const ir_type *type = func_type(c->func)->inputs.at[i];
  value_spec spec = s->flags.inputs.at[i];
  host_tensor *argument = &c->arguments.at[i];
  TRY(load_value(s, "--input", spec, type, argument));
  if (value_fits(argument, type)) return KILN_OK;
  strbuf given = {0};
  tensor_print_type(argument, &given);
  bool shape_fits = ir_shapes_compatible((int_span){argument->shape, argument->rank}, type->shape);
  return diag_invalid(&s->diag, c->func->loc,
                      "argument %zu of @%s is %s, but --input=%s has the wrong %s: it is %s", i,
                      func_name(c->func), text_of_type(c->ctx, type), abbreviated(s, spec.text),
                      shape_fits ? "dtype" : "shape", strbuf_finish(&given, &s->files.memory));
}

static kiln_status make_up_arguments(session *s, call *c) {
  enum { MAX_LISTED = 8 };
  TRY(random_begin(c->ctx, c->func, (uint64_t)s->flags.seed, (size_t)s->flags.threads,
                   c->arguments.at, &c->filling));
  if (s->flags.quiet || !c->arguments.count) return KILN_OK;
  strbuf types = {0};
  for (size_t i = 0; i < c->arguments.count && i < MAX_LISTED; i++) {
    if (i) strbuf_puts(&types, ", ");
    tensor_print_type(&c->arguments.at[i], &types);
  }
  diag_note(&s->diag, NULL,
            "no --input is given, so the inputs are random (seed %" PRId64 "): %s%s", s->flags.seed,
            strbuf_finish(&types, &s->files.memory),
            c->arguments.count > MAX_LISTED ? ", ..." : "");
  return KILN_OK;
}

static bool prints_every_result(const settings *flags) {
  return flags->outputs.count == 1 && str_equal(flags->outputs.at[0].text, "-");
}

static kiln_status check_outputs(session *s, const ir_op *func) {
  value_specs outputs = s->flags.outputs;
  if (prints_every_result(&s->flags)) return KILN_OK;
  TRY(check_count(s, func, func_type(func)->results.count, "result", outputs, "--output"));
  byte_map seen = {0};
  for (size_t i = 0; i < outputs.count; i++) {
    const char *text = outputs.at[i].text;
    const location *where = outputs.at[i].where;
    if (!*text || str_equal(text, "-")) continue;
    if (*text != '@')
      return diag_invalid(&s->diag, where, "--output takes @FILE, - or nothing, not '%s'", text);
    TRY(output_check_path(&s->diag, text + 1, where));
    void **earlier = byte_map_slot(&s->files.memory, &seen, text, strlen(text));
    if (*earlier && strncmp(text, "@/dev/", strlen("@/dev/")) != 0)
      return diag_invalid(&s->diag, where, "two results would be written to '%s'", text + 1);
    *earlier = s;
  }
  return KILN_OK;
}

kiln_status values_bind(session *s, call *c) {
  const ir_type *type = func_type(c->func);
  value_specs inputs = s->flags.inputs, expected = s->flags.expected_outputs;
  TRY(check_passable(s, c, type->inputs));
  TRY(check_passable(s, c, type->results));
  TRY(check_count(s, c->func, type->inputs.count, "argument", inputs, "--input"));
  TRY(check_count(s, c->func, type->results.count, "result", expected, "--expected_output"));
  TRY(check_outputs(s, c->func));
  c->arguments = VEC_NEW(&s->files.memory, host_tensors, type->inputs.count);
  c->expected = VEC_NEW(&s->files.memory, host_tensors, expected.count);
  c->results = VEC_NEW(&s->files.memory, host_tensors, type->results.count);
  for (size_t i = 0; i < inputs.count; i++) TRY(load_argument(s, c, i));
  for (size_t i = 0; i < expected.count; i++)
    if (!is_ignored(expected.at[i]))
      TRY(load_value(s, "--expected_output", expected.at[i], type->results.at[i],
                     &c->expected.at[i]));
  if (!inputs.count && !s->flags.has_seed && s->replayed && s->replayed->has_inputs)
    c->arguments = VEC_COPY(&s->files.memory, s->replayed->inputs);
  else if (!inputs.count)
    TRY(make_up_arguments(s, c));
  return KILN_OK;
}

// A mapped file lies in small pages of the page cache, unlike the arrays of a real caller.
kiln_status values_own_arguments(session *s, call *c) {
  for (size_t i = 0; i < c->arguments.count; i++) {
    const void *mapped = c->arguments.at[i].data;
    TRY(value_make_owned(&s->diag, &c->arguments.at[i]));
    file_drop_pages(&s->files, mapped);
  }
  return KILN_OK;
}

static kiln_status write_outputs(session *s, const call *c) {
  arena *memory = &s->files.memory;
  output_files files = {0};
  for (size_t i = 0; s->flags.outputs.count && i < c->results.count; i++) {
    const char *place = s->flags.outputs.at[prints_every_result(&s->flags) ? 0 : i].text;
    const host_tensor *result = &c->results.at[i];
    if (!*place) continue;
    output_file file = {.path = place + (*place == '@')};
    strbuf head = {0};
    if (*place == '@') {
      if (path_has_suffix(place, ".npy")) npy_write_header(result, &head);
      file.body = (byte_span){result->data, tensor_bytes(result)};
    } else {
      literal_print(result, SIZE_MAX, &head);
      strbuf_putc(&head, '\n');
    }
    file.head = (byte_span){arena_copy(memory, strbuf_text(&head), head.length, 1), head.length};
    strbuf_destroy(&head);
    VEC_PUSH(memory, files, file);
  }
  return output_write_all(&s->diag, files);
}

static bool result_agrees(session *s, const call *c, size_t i) {
  const host_tensor *got = &c->results.at[i], *want = &c->expected.at[i];
  tolerance allowed = {s->flags.atol < 0 ? DEFAULT_TOLERANCE : s->flags.atol,
                       s->flags.rtol < 0 ? DEFAULT_TOLERANCE : s->flags.rtol};
  strbuf why = {0};
  if (tensors_agree(got, want, TOLERANCES(allowed), &why)) return true;
  if (dtype_is_float(want->type) && dtype_equal(got->type, want->type) &&
      tensor_same_shape(got, want))
    strbuf_printf(&why, " (atol %g, rtol %g)", allowed.atol, allowed.rtol);
  diag_report(&s->diag, DIAG_ERROR, NULL, "result %zu of @%s differs from the expected output: %s",
              i, func_name(c->func), strbuf_finish(&why, &s->files.memory));
  return false;
}

static void note_sign(const call *c, size_t result, host_tensor *value) {
  value->is_unsigned = func_result_is_unsigned(c->func, result) &&
                       dtype_equal(value->type, func_type(c->func)->results.at[result]->scalar);
}

kiln_status values_judge(session *s, call *c) {
  bool agree = true;
  for (size_t i = 0; i < c->results.count; i++) note_sign(c, i, &c->results.at[i]);
  for (size_t i = 0; i < c->expected.count; i++) note_sign(c, i, &c->expected.at[i]);
  for (size_t i = 0; i < c->expected.count; i++)
    if (!is_ignored(s->flags.expected_outputs.at[i])) agree &= result_agrees(s, c, i);
  TRY(write_outputs(s, c)); // Wrong results are worth a look too.
  return agree ? KILN_OK : KILN_MISMATCH;
}

static bool any_is_compared(const settings *flags, const call *c) {
  for (size_t i = 0; i < flags->expected_outputs.count; i++)
    if (!is_ignored(flags->expected_outputs.at[i])) return true;
  return c->results.count && flags_check_mode(flags) == CHECK_RESULTS;
}

void values_show(session *s, const call *c) {
  if (s->flags.expected_outputs.count || flags_check_mode(&s->flags) == CHECK_RESULTS) {
    // Where results go to standard output, nothing else does.
    if (!s->flags.quiet && !s->flags.outputs.count)
      strbuf_puts(&s->text, any_is_compared(&s->flags, c) ? "the results match\n"
                                                          : "there is no result to compare\n");
  } else if (!s->flags.outputs.count) {
    for (size_t i = 0; i < c->results.count; i++) {
      literal_print(&c->results.at[i], MAX_PRINTED_ELEMENTS, &s->text);
      strbuf_putc(&s->text, '\n');
    }
  }
}
