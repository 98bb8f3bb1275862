// page.h: puts a trace into the viewer in page/, as one HTML file that loads nothing.
// Text reaches the page only as JSON without a `<`, and the viewer shows it only as text nodes.
#pragma once

#include "driver/data/json.h"

void page_write(const json_t *data, strbuf *out);
