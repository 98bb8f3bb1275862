// main.c: the `kiln` command. Beside this file is what all commands work with: the session, a call
// with its values, and bundles. The folders hold:
//   commands/  a file for each command, and their table
//   flags/     the table of flags, their parser, and the rules between them
//   process/   the child that does the work: its death, interrupts, and `--watch`
//   reports/   tables, JSON, times and the manual page
//   runner/    `kiln-run`, a program of its own
#include "driver/cli/commands/table.h"

int main(int argc, char **argv) { return session_main(commands_run, argc, argv); }
