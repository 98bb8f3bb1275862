// session.h: what one command owns, and the start that all compiling commands share.
// Standard output carries only a command's product. Messages, dumps and what scripts print go to
// standard error.
#pragma once

#include "core/text/text.h"
#include "driver/checks.h"
#include "driver/cli/flags/flags.h"
#include "driver/cli/process/flight.h"
#include "driver/replay/shelf.h"

// `{0}` is ready for the flags to be read into it.
typedef struct {
  settings flags;
  file_store files;
  diag_engine diag;
  target_info target;
  bool takes_library;   // Whether the command can run a compiled one in place of a model.
  library_note library; // If it got one. `program` then holds only its signatures.
  const struct script_viewer *viewer; // Of `program`, or NULL.
  pipeline *program;
  strbuf text;            // The product that has yet to be written.
  const bundle *replayed; // If it stands for the model.
  replay_shelf shelf;
  flight_record *flight;
  double started; // When the work began.
  // These three are for an inquest: see blame.h.
  const flight_loss *loss;
  bool is_muted;
  ptr_map attempts; // From a dispatch to how it fared alone.
  int watcher;      // With `--watch`, the pipe to the process that watches.
  bool shows_progress;
  double next_progress; // When the bar may be drawn again.
} session;

// Shows the remaining messages first.
void session_destroy(session *s);

// Reads the model and the script, and takes `program` as far as scripts see it.
kiln_status session_open(session *s);
// Sets the options' script to `code`, else to the one that `--script` would take `path` for.
kiln_status session_load_script(session *s, const char *path, const char *code,
                                pipeline_options *options);
// Finishes the pipeline for the engine, unless that needs a GPU that is not there.
kiln_status session_advance_to_run(session *s);
// The same, and makes `func` callable.
kiln_status session_compile(session *s, const ir_op *func, executable *out);

// Those that $KILN_FAULT asks for.
kiln_status session_faults(session *s, fault_list *out);
check_judge session_judge(session *s);
text_options session_text_options(const session *s);
// Writes the text to standard error, and destroys it.
void session_show(strbuf *text);
void session_show_messages(session *s);
// Shows the messages so far, then writes `text` to standard output or where `-o` says.
kiln_status session_write(session *s);

// A program's `main`: runs it on the words after its name, and gives the exit status.
int session_main(kiln_status (*run)(char *const *words), int argc, char **argv);
