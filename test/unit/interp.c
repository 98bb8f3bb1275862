// interp.c: the binding, atomic steps, callbacks and the step log, with small entries of our own.
#include "core/interp/interp.h"
#include "core/interp/manual.h"
#include "test/unit/support/fixture.h"

extern const registry_entry query_find_entry, query_operands_entry, query_results_entry,
    rewrite_entry, builder_op_entry, builder_clone_entry;

static const char payload[] = "func.func @f(%x: f32) -> f32 {\n"
                              "  %a = math.exp %x : f32\n"
                              "  %b = math.exp %a : f32\n"
                              "  %c = math.log %b : f32\n"
                              "  return %c : f32\n"
                              "}\n";

// Replaces the op by a copy that has the attribute `tag`. It refuses a `math.log`, but only after
// it has changed the IR.
static kiln_status tag(entry_call *call) {
  rewriter_before(call->rw, call->op);
  ir_op *copy = rewriter_clone_untracked(call->rw, call->op, NULL);
  rewriter_set_attr(call->rw, copy, "tag", ir_attr_i64(call->ctx, call->args[0].integer));
  rewriter_replace_op(call->rw, call->op, copy->results);
  if (str_equal(copy->def->name, "math.log")) return diag_error(call->diag, copy->loc, "no logs");
  if (datum_true(call->args[1])) TRY(entry_reorders(call, copy, "tagging"));
  entry_return_op(call, copy);
  return KILN_OK;
}

// Replaces the op, and adds a copy of each op of `other`, which must be alive.
static kiln_status copy_other(entry_call *call) {
  ir_ops others = call->args[0].ops;
  for (size_t i = 0; i < others.count; i++) {
    ck_assert(!others.at[i]->erased);
    rewriter_before(call->rw, others.at[i]);
    ir_op *copy = rewriter_clone(call->rw, others.at[i], NULL);
    rewriter_replace_op(call->rw, others.at[i], copy->results);
  }
  entry_return_ops(call, call->subject);
  return KILN_OK;
}

static kiln_status drop_if(entry_call *call) {
  datums answer = {0};
  datum op = datum_op(call->scratch, call->op);
  TRY(call->args[0].callback->call(call->args[0].callback, (datums){&op, 1}, &answer));
  if (answer.count && datum_true(answer.at[0]))
    rewriter_dissolve_op(call->rw, call->op, call->op->operands);
  return KILN_OK;
}

static kiln_status spoil(entry_call *call) {
  call->trusted = datum_true(call->args[0]);
  rewriter_set_operand(call->rw, call->op, 0, ir_result(call->op));
  return KILN_OK;
}

static kiln_status echo(entry_call *call) {
  for (size_t i = 0; call->entry->params[i].name; i++) entry_return(call, call->args[i]);
  return KILN_OK;
}

static const registry_entry definitions[] = {
    {"tag",
     ENTRY_TRANSFORM,
     "Tests",
     "Tags `a. b` ops. More.",
     {{"number", PARAM_POSITIVE, "The tag."}, {"reorder", PARAM_BOOL, .option = true}},
     "the copy",
     .example = "h:tag(1)",
     .apply = tag},
    {"copy_other",
     ENTRY_TRANSFORM,
     "Tests",
     "Copies.",
     {{"other", PARAM_HANDLE}},
     .apply = copy_other},
    {"drop_if", ENTRY_TRANSFORM, "Tests", "Drops.", {{"test", PARAM_CALLBACK}}, .apply = drop_if},
    {"spoil", ENTRY_TRANSFORM, "Tests", "Breaks.", {{"trusted", PARAM_BOOL}}, .apply = spoil},
    {"echo.sizes",
     ENTRY_FUNCTION,
     "Tests",
     "Echoes.",
     {{"sizes", PARAM_LOOP_SIZES, .optional = true}, {"masked", PARAM_BOOL, .option = true}},
     .apply = echo},
    {"echo.rest",
     ENTRY_FUNCTION,
     "Tests",
     "Echoes.",
     {{"first", PARAM_ANY}, {"rest", PARAM_INT, .variadic = true}},
     .apply = echo},
};
static const registry_entry *const entries[] = {&query_find_entry,
                                                &definitions[0],
                                                &definitions[1],
                                                &definitions[2],
                                                &definitions[3],
                                                &definitions[4],
                                                &definitions[5],
                                                &query_operands_entry,
                                                &query_results_entry,
                                                &rewrite_entry,
                                                &builder_op_entry,
                                                &builder_clone_entry,
                                                NULL};
static const registry_table tables[] = {entries, NULL};

typedef struct {
  fixture *f;
  kiln_status status;
  script_log log;
} outcome;

static outcome run_source(const char *code, bool is_inline) {
  static const target_info target = {.arch = "x86_64"};
  outcome o = {fixture_parse(payload)};
  source_file *source = ARENA_NEW(&o.f->memory, source_file);
  *source = (source_file){"test.lua", code, strlen(code)};
  script_options options = {source, is_inline, .entries = tables, .target = &target};
  arena_mark before = arena_save(o.f->ctx->scratch);
  o.status = script_run(o.f->rw, &options, o.f->func, &o.log);
  arena_mark after = arena_save(o.f->ctx->scratch);
  ck_assert(before.chunk == after.chunk && before.used == after.used);
  ck_assert_uint_eq(o.f->rw->open_transactions, 0);
  return o;
}

static outcome run(const char *code) {
  outcome o = run_source(code, true);
  ck_assert_msg(o.status == KILN_OK, "%s", fixture_error(o.f));
  return o;
}

static void assert_holds(const char *text, const char *part) {
  ck_assert_msg(strstr(text, part), "`%s` is not in: %s", part, text);
}

static outcome assert_fails(const char *code, kiln_status status, const char *message) {
  outcome o = run_source(code, true);
  assert_holds(fixture_error(o.f), message);
  ck_assert_int_eq(o.status, status);
  return o;
}

static void assert_unchanged(outcome o) {
  ck_assert_str_eq(fixture_print(o.f), fixture_print(fixture_parse(payload)));
}

// Returns the straight-line script.
static const char *assert_replays(const char *code) {
  outcome first = run(code), again = run_source(first.log.script, false);
  ck_assert_msg(again.status == KILN_OK, "%s in %s", fixture_error(again.f), first.log.script);
  ck_assert_str_eq(fixture_print(first.f), fixture_print(again.f));
  return first.log.script;
}

#define EXPS "local exps, log = func:find('math.exp'), func:find('math.log') "

START_TEST(a_refusal_on_the_last_op_undoes_the_earlier_ones) {
  assert_unchanged(assert_fails(EXPS "\n;(exps + log):tag(1)", KILN_REFUSED, "2:0: tag: no logs"));
  assert_unchanged(run(EXPS "local all = exps + log assert(not pcall(all.tag, all, 1))"
                            "assert(#all == 3 and exps == func:find('math.exp'))"));
}
END_TEST

START_TEST(waiting_ops_arguments_and_results_are_tracked_between_turns) {
  run(EXPS "local served = exps:copy_other(exps)"
           "assert(#served <= 2 and exps == func:find('math.exp'))"
           "assert(exps:copy_other(log) == exps and log == func:find('math.log'))"
           "assert(exps:tag(1) == exps and #exps == 2)");
}
END_TEST

START_TEST(an_empty_argument_is_an_error_that_says_why) {
  assert_fails(EXPS "\nlog:drop_if(function() return true end)\nexps:copy_other(log)", KILN_INVALID,
               "3:0: copy_other: `other` is empty: `drop_if` at test.lua:2 erased its math.log");
}
END_TEST

START_TEST(broken_ir_is_a_bug_that_pcall_cannot_hide_unless_the_step_is_trusted) {
  assert_unchanged(assert_fails(EXPS "pcall(log.spoil, log, false)", KILN_BUG, "spoil: "));
  assert_unchanged(assert_fails(EXPS "kiln.try(log.spoil, log, true)", KILN_INVALID, "spoil: "));
}
END_TEST

START_TEST(an_error_in_a_callback_undoes_the_step_and_keeps_its_own_line) {
  assert_unchanged(assert_fails(EXPS "local n = 0 exps:drop_if(function()\n"
                                     "n = n + 1 return n == 1 or error('boom') end)",
                                KILN_INVALID, "2:0: boom"));
  run(EXPS "local thrown = {} local _, e = pcall(exps.drop_if, exps, function() error(thrown) end)"
           "assert(e == thrown)");
}
END_TEST

START_TEST(inline_code_keeps_its_line_numbers) {
  assert_fails("local a\nlocal b = = 1", KILN_INVALID, "2:0: unexpected symbol");
  assert_fails("\n\nif func then", KILN_INVALID, "3:0: 'end' expected");
}
END_TEST

START_TEST(a_callback_cannot_transform) {
  assert_unchanged(
      assert_fails(EXPS "exps:drop_if(function(op) op:tag(1) end)", KILN_INVALID, "read-only"));
}
END_TEST

START_TEST(options_may_take_the_place_of_an_optional_argument) {
  run("local sizes, masked = kiln.echo.sizes({ masked = true }) assert(sizes == nil and masked)"
      "sizes, masked = kiln.echo.sizes({ m = 8 / 2 }) assert(masked == nil)"
      "assert(math.type(sizes.m) == 'integer')"
      "sizes, masked = kiln.echo.sizes({ [2] = 4 }, { masked = false })"
      "assert(sizes[1] == 0 and sizes[2] == 4 and masked == false)"
      "local first, rest = kiln.echo.rest({ op = func }, 2, 3)"
      "assert(first.op == func and #rest == 2 and rest[2] == 3)");
}
END_TEST

START_TEST(bad_arguments_are_errors_that_name_the_parameter) {
  static const char *const cases[][2] = {
      {"func:tag()", "`number` is missing"},
      {"func:tag(0)", "`number` must be an integer above zero, not 0"},
      {"func:tag(1.5)", "not 1.5"},
      {"func:tag(1, {}, 2)", "at most 2 arguments, not 3"},
      {"func:tag(1, true)", "the options must be a table"},
      {"func:tag(1, { reordr = true })", "no option `reordr`; did you mean `reorder`?"},
      {"func:tag(1, { reorder = 1 })", "`reorder` must be true or false"},
      {"func.tag(1)", "with a colon"},
      {"func:tagg(1)", "no method `tagg`; did you mean `tag`?"},
      {"kiln.echo.size()", "`kiln.echo` has no field `size`; did you mean `sizes`?"},
      {"kiln.echo.sizes({ -1 })", "but holds -1"},
      {"kiln.echo.sizes({ 1, k = 2 })", "not both"},
      {"kiln.echo.sizes({ dim1 = 2 })", "did you mean `d1`?"},
      {"kiln.echo.sizes({ 2, masked = true })", "goes in a table of its own"},
      {"kiln.echo.sizes({ [0] = 2 })", "keys must be names, or 1, 2, 3"},
      {"kiln.echo.rest(1, 'x')", "`rest` must be an integer"},
      {"local t = {} t[1] = t kiln.echo.rest(t)", "holds itself"},
      {"kiln.echo.rest('a\\0b')", "zero byte"},
  };
  for (size_t i = 0; i < COUNT_OF(cases); i++) assert_fails(cases[i][0], KILN_INVALID, cases[i][1]);
}
END_TEST

START_TEST(the_log_marks_each_step) {
  outcome o = run(EXPS "exps[2]:tag(4, { reorder = true })\n"
                       "kiln.try(function() exps:tag(5)\nlog:tag(6) end)");
  const script_step *steps = o.log.steps.at;
  ck_assert_uint_eq(o.log.steps.count, 3);
  ck_assert_str_eq(steps[0].text, "local h2 = h1:tag(4, { reorder = true })");
  ck_assert(steps[0].reordering && !steps[0].undone && steps[0].where.line == 1);
  ck_assert(steps[1].undone && !steps[1].refused && !steps[1].reordering);
  ck_assert(steps[2].refused && steps[2].number == 3 && steps[2].where.line == 3);
  ck_assert_ptr_null(strstr(o.log.script, "tag(5)"));
  ck_assert_ptr_null(strstr(o.log.script, "math.log"));
}
END_TEST

START_TEST(the_log_replays_queries_operators_and_parts_of_tables) {
  assert_holds(
      assert_replays(EXPS "for i, op in ipairs(exps) do op:tag(i) end "
                          "(exps + log - log):tag(7)[2]:tag(8);"
                          "kiln.echo.rest({ ['a b'] = { exps[1] }, x = 0.1 })['a b'][1]:tag(9)"),
      "[\"a b\"][1]:tag(9)");
}
END_TEST

START_TEST(the_log_pins_what_predicates_and_undone_attempts_found) {
  assert_holds(assert_replays(EXPS "local last = exps[2]"
                                   "func:find(function(op) return op == last end):tag(1)"),
               "func:find(\"math.exp\")[2]");
  assert_replays(EXPS "local found kiln.try(function()"
                      "  exps[1]:drop_if(function() return true end)"
                      "  found = func:find('math.exp')[1] found:tag(1) log:tag(1) end)"
                      "found:tag(2) assert(found == exps[2])");
}
END_TEST

START_TEST(the_log_spells_odd_arguments_so_that_they_read_back) {
  assert_holds(
      assert_replays(
          EXPS "kiln.echo.rest({ exps, ['end'] = '\\1\\n\"', 0/0, math.mininteger })[1]:tag(1)"),
      "0 / 0, math.mininteger, [\"end\"] = \"\\001\\010\\\"\" }");
}
END_TEST

START_TEST(the_log_counts_only_the_ops_that_find_gives) {
  const char *script =
      assert_replays(EXPS "exps[1]:rewrite(function(op, b)"
                          "  local t = b:op('tensor.empty', {}, { types = 'tensor<2xf32>' })"
                          "  return b:op('tensor.extract', { b:op('linalg.exp', { t, t }), 0 })"
                          "end)"
                          "func:find(function(op) return op == exps[#exps] end):tag(1)");
  assert_holds(script, "func:find(\"math.exp\")[1]");
}
END_TEST

START_TEST(the_log_repeats_the_answers_of_callbacks) {
  assert_holds(assert_replays(EXPS "local last = exps[2]"
                                   "exps:drop_if(function(op) return op == last end)"),
               "answers = { { false }, { true } }");
}
END_TEST

START_TEST(the_log_repeats_what_a_rewrite_built) {
  const char *script = assert_replays(
      EXPS "local x = exps[1]:operands() "
           "exps:rewrite(function(op, b)"
           "  local y = op:operands()"
           "  kiln.try(function() b:op('math.sin', y) kiln.refuse('no') end)"
           "  pcall(b.op, b, 'scf.for', { 0, 1, 1 },"
           "    { body = function() b:op('math.tan', y) error() end })"
           "  local less = b:op('arith.cmpf', { y, 0.1 }, { attributes = { predicate = 'olt' } })"
           "  return b:op('scf.if', less, { types = y, body = function() return b:clone(op) end,"
           "    otherwise = function() return b:op('scf.for', { 0, 3, 1, x }, {"
           "      body = function(args) return b:clone(log, args[2]) end }) end })"
           "end):find('math.log'):rewrite(function() end)"
           "log:rewrite(function(op) return op:operands() end)");
  ck_assert_ptr_null(strstr(script, "math.sin"));
  ck_assert_ptr_null(strstr(script, "math.tan"));
}
END_TEST

START_TEST(the_log_of_more_steps_than_lua_has_locals_replays) {
  assert_replays(EXPS "for i = 1, 300 do exps = exps:tag(i) end");
}
END_TEST

START_TEST(the_manual_comes_from_the_entries) {
  fixture *f = fixture_create();
  strbuf text = {0};
  manual_index(tables, &text);
  ck_assert_int_eq(manual_topic(tables, "h:tag", &f->diag, &text), KILN_OK);
  manual_reference(tables, &text);
  manual_annotations(tables, &text);
  const char *all = strbuf_finish(&text, &f->memory);
  assert_holds(all, " Tags `a. b` ops.\n");
  assert_holds(all, "  number (an integer above zero)\n      The tag.\n");
  assert_holds(all, "### `h:tag(number, { reorder = })`");
  assert_holds(all, "### `kiln.try(fn, arguments...)`");
  assert_holds(all, "---@class kiln.TagOptions\n---@field reorder? boolean\n");
  assert_holds(all, "---@return kiln.Handle\nfunction Handle:tag(number, options) end\n");
  assert_holds(all, "kiln.echo = {}\n");
  ck_assert_int_eq(manual_topic(tables, "spoilt", &f->diag, &(strbuf){0}), KILN_INVALID);
  assert_holds(fixture_error(f), "did you mean `spoil`?");
}
END_TEST
