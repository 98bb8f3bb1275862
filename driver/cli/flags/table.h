// table.h: what the files of this folder share: the table of flags, and the state of a parse.
#pragma once

#include "driver/cli/flags/flags.h"

typedef struct {
  file_store *files;
  arena *memory;
  diag_engine *diag;
  command_kind command;
  const char *command_name;
  settings *out;
  const location *where; // These two are NULL outside a flag file.
  const char *folder;
  int depth; // Of flag files in flag files.
} flag_parser;

typedef struct flag_def {
  const char *name; // Or NULL, if it has only a letter.
  unsigned commands;
  kiln_status (*read)(flag_parser *p, const struct flag_def *flag, const char *text, void *field);
  size_t offset;          // Of its field in the settings.
  const char *value_name; // NULL for a switch.
  const char *help;
  char letter;
  bool takes_code; // Lua's or a shell's, in which `--` and `#` have their own meaning.
  int64_t least, most;
  const struct flag_choice *choices; // Ends with one that has no name.
} flag_def;

// Ends with one that has no `read`.
extern const flag_def flag_table[];
// `--name`, or `-x` if it has only a letter.
const char *flag_spelling(arena *a, const flag_def *flag);

// parse.c
kiln_status flags_parse_file(const flag_parser *p, const char *path);

// rules.c
settings flags_defaults(command_kind command);
// Fills in what follows from the flags that were given, and refuses those that do not go together.
kiln_status flags_settle(const flag_parser *p);
