// render.h: turns many messages into text, at a cost that does not grow with their line numbers.
// Each file is scanned once, up to the last line that a message has pointed at.
#pragma once

#include "core/support/diag.h"
#include "core/support/map.h"

// `{0}` is ready for use. It must not outlive the files of the messages that it has rendered.
typedef struct {
  arena memory;
  ptr_map lines; // From a file to where its lines start.
} renderer;

// Appends what `diag_render_one` does.
void render_message(renderer *r, const diagnostic *message, strbuf *out);
void renderer_destroy(renderer *r);
