// plot.c: see plot.h. Speed is linear, from zero to the machine's limit. Error is logarithmic, with
// a row of its own for zero and one for infinity. Variants often coincide, so each label takes the
// nearest free place, with a line back to its point.
#include "driver/compare/plot.h"

#include <math.h>

// In pixels.
enum {
  PANEL_WIDTH = 400,
  PANEL_HEIGHT = 320,
  LEFT = 70,
  GAP = 76,
  RIGHT = 24,
  TOP = 64,
  BOTTOM = 84
};
static const double RADIUS = 4.5, LINE_HEIGHT = 14, LETTER_WIDTH = 6.9, INSET = 18;

#define INK "#1f2933"
#define FAINT "#616e7c"
#define GRID "#e4e7eb"
#define REORDERED "#1f6fb2"
#define IN_ORDER "#c2571a"

// The bytes of the character at `text`; 0 if that is no UTF-8, or one that XML forbids.
static size_t character_length(const unsigned char *text) {
  static const uint32_t least[] = {[2] = 0x80, 0x800, 0x10000};
  if (*text < 0x80) return *text >= ' ' || *text == '\n';
  if (*text < 0xc0 || *text >= 0xf8) return 0;
  size_t length = *text < 0xe0 ? 2 : *text < 0xf0 ? 3 : 4;
  uint32_t code = *text & (0x7fU >> length);
  for (size_t i = 1; i < length; i++) {
    if ((text[i] & 0xc0) != 0x80) return 0;
    code = code << 6 | (text[i] & 0x3f);
  }
  bool is_forbidden = (code >= 0xd800 && code < 0xe000) || code >> 1 == 0x7fff || code > 0x10ffff;
  return code < least[length] || is_forbidden ? 0 : length;
}

static void write_escaped(const char *text, strbuf *out) {
  for (size_t length; *text; text += length ? length : 1) {
    length = character_length((const unsigned char *)text);
    if (!length)
      strbuf_printf(out, "\\x%02x", (unsigned char)*text);
    else if (strchr("<>&", *text))
      strbuf_printf(out, "&#%d;", *text);
    else
      strbuf_append(out, text, length);
  }
}

static void write_text(double x, double y, const char *attributes, const char *text, strbuf *out) {
  strbuf_printf(out, "<text x=\"%.1f\" y=\"%.1f\" %s>", x, y, attributes);
  write_escaped(text, out);
  strbuf_puts(out, "</text>\n");
}

static void write_line(double x1, double y1, double x2, double y2, const char *attributes,
                       strbuf *out) {
  strbuf_printf(out, "<line x1=\"%.1f\" y1=\"%.1f\" x2=\"%.1f\" y2=\"%.1f\" %s/>\n", x1, y1, x2, y2,
                attributes);
}

// Shape tells them apart as well as colour.
static void write_marker(double x, double y, bool same_bits, strbuf *out) {
  if (same_bits)
    strbuf_printf(out,
                  "<rect x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\" fill=\"" IN_ORDER,
                  x - RADIUS, y - RADIUS, 2 * RADIUS, 2 * RADIUS);
  else
    strbuf_printf(out, "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"%.1f\" fill=\"" REORDERED, x, y,
                  RADIUS + 0.5);
  strbuf_puts(out, "\" stroke=\"#fff\"/>\n");
}

// Axes

typedef struct {
  double left, top, right, bottom;
} box;

typedef struct {
  const comparison *comparison;
  bool is_hard; // Which errors it shows.
  box frame;
  double most_rate;
  int least_power, most_power; // Of ten.
  bool has_zero, has_infinity;
  arena *memory;
  VEC(box) taken;
  strbuf *out;
} panel;

static double error_of(const panel *p, const comparison_row *row) {
  return p->is_hard ? row->hard_error : row->error;
}

static double rate_of(const panel *p, double seconds) {
  return comparison_giga_amount(p->comparison) / seconds;
}

static void choose_ranges(panel *p) {
  const comparison *c = p->comparison;
  double least = INFINITY, most = 0;
  p->most_rate = fmax(rate_of(p, comparison_limit_seconds(c)), 1e-9);
  for (size_t i = 0; i < c->rows.count; i++) {
    if (c->rows.at[i].variant->refusal) continue;
    double error = error_of(p, &c->rows.at[i]);
    p->most_rate = fmax(p->most_rate, rate_of(p, c->rows.at[i].seconds));
    p->has_zero |= error == 0;
    p->has_infinity |= isinf(error) != 0;
    if (error == 0 || isinf(error)) continue;
    least = fmin(least, error);
    most = fmax(most, error);
  }
  p->most_rate *= 1.08;
  p->least_power = most ? (int)floor(log10(least)) : -7;
  p->most_power = most ? (int)floor(log10(most)) + 1 : -6;
}

static double x_of(const panel *p, double rate) {
  return p->frame.left + PANEL_WIDTH * rate / p->most_rate;
}

static double y_of(const panel *p, double error) {
  double bottom = p->frame.bottom - INSET, top = p->frame.top + INSET;
  if (error == 0 || isinf(error)) return error == 0 ? bottom : top;
  bottom -= p->has_zero ? 2 * INSET : 0;
  top += p->has_infinity ? 2 * INSET : 0;
  return bottom +
         (top - bottom) * (log10(error) - p->least_power) / (p->most_power - p->least_power);
}

static void write_error_tick(const panel *p, double error, const char *label) {
  double y = y_of(p, error);
  write_line(p->frame.left, y, p->frame.right, y, "stroke=\"" GRID "\"", p->out);
  write_text(p->frame.left - 8, y + 4, "text-anchor=\"end\" fill=\"" FAINT "\"", label, p->out);
}

static void write_error_axis(const panel *p) {
  enum { MOST_TICKS = 10 };
  int step = (p->most_power - p->least_power) / MOST_TICKS + 1;
  for (int power = p->least_power; power <= p->most_power; power += step)
    write_error_tick(p, pow(10, power), power ? arena_format(p->memory, "1e%d", power) : "1");
  if (p->has_zero) write_error_tick(p, 0, "0");
  if (p->has_infinity) write_error_tick(p, INFINITY, "inf");
}

static void write_rate_axis(panel *p) {
  const box *f = &p->frame;
  double power = pow(10, floor(log10(p->most_rate / 3))), share = p->most_rate / 3 / power;
  double step = power * (share >= 5 ? 5 : share >= 2 ? 2 : 1);
  for (int i = 0; i * step <= p->most_rate; i++) {
    double x = x_of(p, i * step);
    write_line(x, f->top, x, f->bottom, "stroke=\"" GRID "\"", p->out);
    write_text(x, f->bottom + 17, "text-anchor=\"middle\" fill=\"" FAINT "\"",
               arena_format(p->memory, "%g", i * step), p->out);
  }
  write_line(f->left, f->bottom, f->right, f->bottom, "stroke=\"" FAINT "\"", p->out);
  write_text((f->left + f->right) / 2, f->bottom + 36, "text-anchor=\"middle\"",
             comparison_rate_unit(p->comparison), p->out);
  double limit = x_of(p, rate_of(p, comparison_limit_seconds(p->comparison)));
  if (!isfinite(limit)) return;
  write_line(limit, f->top, limit, f->bottom, "stroke=\"" INK "\" stroke-dasharray=\"4 4\"",
             p->out);
  VEC_PUSH(p->memory, p->taken, (box){limit - 1, f->top, limit + 1, f->bottom});
}

// Points

static double overlap(box a, box b) {
  return fmax(fmin(a.right, b.right) - fmax(a.left, b.left), 0) *
         fmax(fmin(a.bottom, b.bottom) - fmax(a.top, b.top), 0);
}

// What it covers and what sticks out count for more than any distance.
static double cost_of_place(const panel *p, box label, double x, double y) {
  double covered = (label.right - label.left) * LINE_HEIGHT - overlap(label, p->frame);
  for (size_t i = 0; i < p->taken.count; i++) covered += overlap(label, p->taken.at[i]);
  double dx = fmax(fmax(label.left - x, x - label.right), 0);
  return 100 * covered + hypot(dx, (label.top + label.bottom) / 2 - y);
}

static box place_label(const panel *p, double x, double y, double width) {
  enum { ROWS = 12, SHIFTS = 3 };
  box best = {0};
  double least = INFINITY;
  for (int row = -ROWS; row <= ROWS; row++) {
    for (int side = -SHIFTS; side <= SHIFTS; side++) {
      double gap = (2 * RADIUS) * (side * side);
      double left = side < 0 ? x - gap - width : side > 0 ? x + gap : x - width / 2;
      double top = y + (row - 0.5) * LINE_HEIGHT;
      box label = {left, top, left + width, top + LINE_HEIGHT};
      double cost = cost_of_place(p, label, x, y) + (side ? 0 : RADIUS);
      if (cost < least) best = label;
      least = fmin(least, cost);
    }
  }
  return best;
}

static void write_label(panel *p, double x, double y, const char *name) {
  box label = place_label(p, x, y, LETTER_WIDTH * (double)strlen(name) + 4);
  VEC_PUSH(p->memory, p->taken, label);
  double near_x = fmin(fmax(x, label.left), label.right);
  double near_y = fmin(fmax(y, label.top + 2), label.bottom - 2);
  if (near_y != y || fabs(near_x - x) > 2 * RADIUS + 1)
    write_line(x, y, near_x, near_y, "stroke=\"#9aa5b1\" stroke-width=\"0.8\"", p->out);
  bool is_left = label.right <= x, is_right = label.left >= x;
  write_text(is_left    ? label.right - 1
             : is_right ? label.left + 1
                        : x,
             label.bottom - 3,
             is_left    ? "text-anchor=\"end\""
             : is_right ? "text-anchor=\"start\""
                        : "text-anchor=\"middle\"",
             name, p->out);
}

// Markers claim their places before any label does, and are drawn over the lines.
static void write_points(panel *p) {
  enum { CLAIM, LABEL, MARK };
  for (int pass = CLAIM; pass <= MARK; pass++) {
    for (size_t i = 0; i < p->comparison->rows.count; i++) {
      const comparison_row *row = &p->comparison->rows.at[i];
      if (row->variant->refusal) continue;
      double x = x_of(p, rate_of(p, row->seconds)), y = y_of(p, error_of(p, row));
      if (pass == CLAIM)
        VEC_PUSH(p->memory, p->taken, (box){x - RADIUS, y - RADIUS, x + RADIUS, y + RADIUS});
      if (pass == LABEL) write_label(p, x, y, row->variant->name);
      if (pass == MARK) write_marker(x, y, row->same_bits, p->out);
    }
  }
}

static void write_panel(const comparison *c, bool is_hard, arena *memory, strbuf *out) {
  double left = LEFT + (is_hard ? PANEL_WIDTH + GAP : 0);
  panel p = {c,
             is_hard,
             {left, TOP, left + PANEL_WIDTH, TOP + PANEL_HEIGHT},
             .memory = memory,
             .out = out};
  choose_ranges(&p);
  write_text(left, TOP - 10, "font-weight=\"bold\"",
             is_hard ? arena_format(memory, "Error on %s data, condition %g",
                                    comparison_hard_data_name(c), c->hard_data.condition)
                     : "Error on the inputs",
             out);
  write_error_axis(&p);
  write_rate_axis(&p);
  write_points(&p);
}

static void write_legend(const comparison *c, double y, strbuf *out) {
  write_marker(LEFT + RADIUS, y - 4, true, out);
  write_text(LEFT + 16, y, "", "bits as unscheduled", out);
  write_marker(LEFT + 160 + RADIUS, y - 4, false, out);
  write_text(LEFT + 176, y, "", "other bits", out);
  write_line(LEFT + 260, y - 4, LEFT + 280, y - 4, "stroke=\"" INK "\" stroke-dasharray=\"4 4\"",
             out);
  write_text(LEFT + 286, y, "", comparison_limit_name(c), out);
}

void plot_svg(const comparison *c, strbuf *out) {
  arena memory = {0};
  bool has_hard_data = c->hard_data.kind != HARD_DATA_NONE;
  int width = LEFT + PANEL_WIDTH + (has_hard_data ? GAP + PANEL_WIDTH : 0) + RIGHT;
  int height = TOP + PANEL_HEIGHT + BOTTOM;
  strbuf_printf(out,
                "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" "
                "viewBox=\"0 0 %d %d\" font-family=\"Helvetica, Arial, sans-serif\" "
                "font-size=\"12\" fill=\"" INK "\">\n"
                "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n",
                width, height, width, height);
  strbuf title = {0};
  strbuf_printf(&title, "@%s ", c->function);
  comparison_print_machine(c, &title);
  write_text(LEFT, 26, "font-size=\"16\" font-weight=\"bold\"", strbuf_finish(&title, &memory),
             out);
  write_panel(c, false, &memory, out);
  if (has_hard_data) write_panel(c, true, &memory, out);
  write_legend(c, height - 18, out);
  strbuf_puts(out, "</svg>\n");
  arena_destroy(&memory);
}

void plot_html(const comparison *c, const char *table, strbuf *out) {
  strbuf_puts(out, "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
                   "<title>kiln compare @");
  write_escaped(c->function, out);
  strbuf_puts(out, "</title>\n<style>body { margin: 24px; background: #fff; color: " INK " }\n"
                   "svg { max-width: 100%; height: auto }\n"
                   "pre { margin: 16px 70px; line-height: 1.5; white-space: pre-wrap }</style>\n");
  plot_svg(c, out);
  strbuf_puts(out, "<pre>");
  write_escaped(table, out);
  strbuf_puts(out, "</pre>\n</html>\n");
}
