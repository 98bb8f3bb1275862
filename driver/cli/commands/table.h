// table.h: the commands, each of which has a file in this folder, and the way from the words of a
// command line to a command's status.
#pragma once

#include "driver/cli/session.h"

typedef struct {
  const char *name;
  command_kind kind;
  kiln_status (*run)(session *s);
  const char *operand, *summary;
} command_def;

// `words` are those after the program's name, then NULL. All messages have been shown on return.
kiln_status commands_run(char *const *words);

kiln_status command_run(session *s);
kiln_status command_opt(session *s);
kiln_status command_bench(session *s);
kiln_status command_test(session *s);
kiln_status command_compile(session *s);
kiln_status command_dispatches(session *s);
kiln_status command_replay(session *s);
kiln_status command_reduce(session *s);
kiln_status command_compare(session *s);
kiln_status command_trace(session *s);
kiln_status command_tune(session *s);
