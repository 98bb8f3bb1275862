// console.c: the parts of session.h that face the process: its streams, signals and exit status.
// `kiln-run` shares them.
#include "driver/cli/session.h"
#include "driver/outputs.h"

#include "core/support/render.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

enum { EXIT_MISMATCH = 1, EXIT_REFUSED = 2, EXIT_BUG = 70 };

// A failure to write to standard error has nowhere to be reported.
void session_show(strbuf *text) {
  (void)fwrite(strbuf_text(text), 1, text->length, stderr);
  strbuf_destroy(text);
}

void session_show_messages(session *s) {
  strbuf text = {0};
  renderer r = {0};
  bool hidden = false;
  for (size_t i = 0; i < diag_count(&s->diag); i++) {
    const diagnostic *message = &s->diag.messages.at[i];
    // A located note belongs to the message before it.
    if (message->severity != DIAG_NOTE || !message->where.file)
      hidden = message->severity == DIAG_REMARK && !s->diag.wants_remarks;
    if (!hidden) render_message(&r, message, &text);
  }
  renderer_destroy(&r);
  diag_truncate(&s->diag, 0);
  session_show(&text);
}

kiln_status session_write(session *s) {
  if (s->is_muted) diag_truncate(&s->diag, 0);
  session_show_messages(s);
  kiln_status status =
      s->is_muted ? KILN_OK : output_write_text(&s->diag, s->flags.output_path, &s->text);
  strbuf_destroy(&s->text);
  return status;
}

// The next file to be opened would become a stream that is closed. Its stand-in is as useless.
static void plug_closed_streams(void) {
  for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
    if (fcntl(fd, F_GETFD) < 0) (void)open("/", O_PATH);
}

int session_main(kiln_status (*run)(char *const *words), int argc, char **argv) {
  // A closed pipe or a file size limit then fails the write, which cleans up and says so.
  (void)signal(SIGPIPE, SIG_IGN);
  (void)signal(SIGXFSZ, SIG_IGN);
  plug_closed_streams();

  switch (run(argv + (argc > 0))) {
  case KILN_OK: return 0;
  case KILN_MISMATCH: return EXIT_MISMATCH;
  case KILN_REFUSED:
  case KILN_NO_MEMORY:
  case KILN_INVALID: return EXIT_REFUSED;
  default: return EXIT_BUG;
  }
}
