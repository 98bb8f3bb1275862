// harness.c: libFuzzer's entry points, and what counts as a finding for every target.
// With `--seeds=FOLDER`, which libFuzzer ignores, the target first writes its seeds there.
#include "test/fuzz/support/fuzz.h"

#include "core/support/guard.h"

#include <stdlib.h>

// Of so many mutations, one is libFuzzer's own, which knows the operands of failed comparisons.
enum { BYTE_MUTATION_EVERY = 8 };

// libFuzzer passes no context.
static struct {
  arena memory;
  fuzz_words words;
  const char *seed_folder;
  size_t seed_count;
} prepared;

bool fuzz_wants_seeds(void) { return prepared.seed_folder != NULL; }

void fuzz_add_seed(const char *bytes, size_t length) {
  if (!fuzz_wants_seeds()) return;
  fuzz_write_file(
      arena_format(&prepared.memory, "%s/%zu", prepared.seed_folder, prepared.seed_count++), bytes,
      length);
}

void fuzz_add_word(const char *text, const char *context) {
  VEC_PUSH(&prepared.memory, prepared.words, (fuzz_word){text, context});
}

_Noreturn void fuzz_fail(fuzz_case *c, const char *format, ...) {
  strbuf text = {0};
  diag_flush(&c->diag, &text);
  strbuf_puts(&text, "finding: ");
  va_list arguments;
  va_start(arguments, format);
  strbuf_vprintf(&text, format, arguments);
  va_end(arguments);
  (void)fprintf(stderr, "%s\n", strbuf_text(&text));
  abort();
}

bool fuzz_accepted(fuzz_case *c, kiln_status status) {
  if (status != KILN_OK && status != KILN_REFUSED && status != KILN_INVALID)
    fuzz_fail(c, "the status %d is no refusal", status);
  bool has_error = false;
  for (size_t i = 0; i < diag_count(&c->diag); i++)
    has_error |= c->diag.messages.at[i].severity == DIAG_ERROR;
  if (has_error != (status != KILN_OK))
    fuzz_fail(c, has_error ? "an error was reported, but ignored" : "a refusal gives no reason");
  strbuf text = {0};
  diag_flush(&c->diag, &text);
  strbuf_destroy(&text);
  return status == KILN_OK;
}

void fuzz_expect_same(fuzz_case *c, const char *what, const char *got, const char *wanted) {
  if (!str_equal(got, wanted)) fuzz_fail(c, "%s changes\n%s\ninto\n%s", what, wanted, got);
}

// What libFuzzer calls

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t most);

int LLVMFuzzerInitialize(const int *count, char *const *const *words) {
  static const char flag[] = "--seeds=";
  for (int i = 1; i < *count; i++)
    if (strncmp((*words)[i], flag, strlen(flag)) == 0)
      prepared.seed_folder = (*words)[i] + strlen(flag);
  if (!freopen("/dev/null", "r", stdin)) abort(); // An input may name it.
  target_prepare(&prepared.memory);
  if (!fuzz_wants_seeds() || prepared.seed_count) return 0;
  (void)fputs("the tests gave this target no seed\n", stderr);
  abort();
}

static void run(void *c) { target_run(c); }

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  fuzz_case c = {0};
  c.input = (source_file){"input", arena_string(&c.memory, (const char *)data, size), size};
  guard_outcome outcome = guard_run(run, &c);
  if (outcome.status != KILN_OK) fuzz_fail(&c, "%s", outcome.reason);
  diag_destroy(&c.diag);
  arena_destroy(&c.memory);
  return 0;
}

size_t LLVMFuzzerCustomCrossOver(const uint8_t *data, size_t size, const uint8_t *donor,
                                 size_t donor_size, uint8_t *out, size_t most, unsigned seed) {
  strbuf text = {0};
  strbuf_append(&text, data, size);
  fuzz_mutate(&text, (const char *)donor, donor_size, prepared.words, seed);
  size_t length = text.length <= most ? text.length : 0; // libFuzzer then tries again.
  memcpy(out, strbuf_text(&text), length);
  strbuf_destroy(&text);
  return length;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed) {
  if (!size || seed % BYTE_MUTATION_EVERY == 0) return LLVMFuzzerMutate(data, size, most);
  return LLVMFuzzerCustomCrossOver(data, size, data, size, data, most, seed);
}
