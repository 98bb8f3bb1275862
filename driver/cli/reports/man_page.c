// man_page.c: see man_page.h.
#include "driver/cli/reports/man_page.h"

static const char opening[] =
    ".TH KILN 1 \"\" \"kiln " KILN_VERSION "\"\n"
    ".SH NAME\nkiln \\- compile tensor programs in MLIR, as a Lua script schedules them\n"
    ".SH SYNOPSIS\n.B kiln\n.I COMMAND\n.RI [ FLAG ...]\n"
    ".SH DESCRIPTION\n.I MODEL\nis an MLIR file, or \\- for standard input.\n"
    ".B run\nand\n.B bench\nalso take a library that\n.B compile\nhas made. So does\n.BR "
    "kiln\\-run ,\nwhich needs neither LLVM nor Lua; see its \\-\\-help.\n";

static const char closing[] =
    ".SH EXIT STATUS\n"
    "0 on success; 1 if results differ; 2 if a flag, an input or a script is refused, or a\n"
    "run-time check fails; 70 for a bug in kiln.\n"
    ".SH ENVIRONMENT\n"
    ".TP\n.B KILN_CACHE_DIR\nThe folder of the compile cache.\n"
    ".TP\n.B KILN_LINKER\nThe C compiler that links a shared library, in place of\n.BR cc .\n"
    ".SH FILES\nUnder the prefix that kiln is installed in:\n"
    ".TP\n.I share/doc/kiln\nThe manual.\n"
    ".TP\n.I share/kiln\nThe default schedule as files to copy, examples, and annotations for the "
    "Lua language server.\n";

static void write_escaped(const char *text, strbuf *out) {
  for (; *text; text++) {
    if (*text == '-' || *text == '\\') strbuf_putc(out, '\\');
    if (*text != '`') strbuf_putc(out, *text);
  }
}

static void write_item(const char *term, const char *meaning, strbuf *out) {
  strbuf_puts(out, ".TP\n\\fB");
  write_escaped(term, out);
  strbuf_puts(out, "\\fR\n\\&");
  write_escaped(meaning, out);
  strbuf_putc(out, '\n');
}

static void write_takers(const command_def *commands, unsigned takers, strbuf *out) {
  const char *before = ".br\nFor ";
  for (const command_def *c = commands; c->name; c++) {
    if (!(takers & c->kind)) continue;
    strbuf_printf(out, "%s%s", before, c->name);
    before = ", ";
  }
  strbuf_puts(out, ".\n");
}

void man_page_write(const command_def *commands, strbuf *out) {
  arena memory = {0};
  strbuf_printf(out, "%s.SH COMMANDS\n", opening);
  for (const command_def *c = commands; c->name; c++)
    write_item(arena_format(&memory, "%s %s", c->name, c->operand), c->summary, out);
  strbuf_puts(out, ".SH OPTIONS\n");
  flag_summaries flags = flags_summarize(&memory);
  for (size_t i = 0; i < flags.count; i++) {
    write_item(flags.at[i].usage, flags.at[i].help, out);
    write_takers(commands, flags.at[i].commands, out);
  }
  strbuf_puts(out, closing);
  arena_destroy(&memory);
}
