// test.c: `kiln test`. A test is a public function without arguments; it passes if it runs to its
// end and all its checks hold. One that fails does not stop the others.
#include "driver/cli/commands/table.h"

#include "core/ops/func.h"
#include "driver/cli/call.h"
#include "driver/cli/process/blame.h"

static kiln_status keep_tests(session *s) {
  pipeline *p = s->program;
  if (s->flags.function) TRY(pipeline_choose(p, s->flags.function));
  ir_ops tests = {0};
  for (size_t i = 0; i < p->functions.count; i++)
    if (!func_type(p->functions.at[i])->inputs.count)
      VEC_PUSH(&s->files.memory, tests, p->functions.at[i]);
  if (!tests.count)
    return diag_error(&s->diag, p->functions.count ? p->functions.at[0]->loc : NULL,
                      "nothing to test: a test is a public function without arguments; call "
                      "others with 'kiln run'");
  pipeline_keep(p, tests);
  return KILN_OK;
}

static kiln_status run_test(session *s, const ir_op *func) {
  host_tensors results = VEC_NEW(&s->files.memory, host_tensors, func_type(func)->results.count);
  check_options checking = call_checking(s);
  check_judge judge = session_judge(s);
  check_hook hook = check_judge_hook(&judge);
  executable code = {0};
  kiln_status status = session_compile(s, func, &code);
  if (status == KILN_OK) status = blame_call(s, func, &code, &checking, NULL, results.at, &hook);
  if (status == KILN_OK && judge.failures) status = KILN_MISMATCH;
  host_tensors_clear(results);
  executable_destroy(&code);
  check_judge_destroy(&judge);
  return status;
}

kiln_status command_test(session *s) {
  TRY(session_open(s));
  TRY(keep_tests(s));
  TRY(session_advance_to_run(s));

  ir_ops tests = s->program->functions;
  size_t failed = 0;
  kiln_status worst = KILN_OK;
  for (size_t i = 0; i < tests.count; i++) {
    kiln_status status = run_test(s, tests.at[i]);
    if (status > worst) worst = status;
    failed += status != KILN_OK;
    if (status != KILN_OK || !s->flags.quiet)
      strbuf_printf(&s->text, "%s @%s\n", status == KILN_OK ? "PASS" : "FAIL",
                    func_name(tests.at[i]));
    TRY(session_write(s));
  }
  strbuf_printf(&s->text, "%zu passed, %zu failed\n", tests.count - failed, failed);
  TRY(session_write(s));
  return worst;
}
