// literal.c: see literal.h. Both directions are linear in the text.
#include "driver/data/literal.h"

#include <ctype.h>
#include <errno.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_WIDTH = 64, MAX_QUOTED = 40 };

static const char SEPARATORS[] = " \t\r\n,[]";

// Reads the digits at `*at`. False if there are none or they overflow.
static bool take_count(const char **at, const char *end, int64_t *out) {
  const char *start = *at;
  for (*out = 0; *at < end && isdigit((unsigned char)**at); ++*at)
    if (__builtin_mul_overflow(*out, 10, out) || __builtin_add_overflow(*out, **at - '0', out))
      return false;
  return *at != start;
}

static bool spells(const char *text, const char *end, const char *word) {
  return (size_t)(end - text) == strlen(word) && memcmp(text, word, strlen(word)) == 0;
}

static bool parse_element_type(const char *at, const char *end, dtype *out) {
  static const dtype named[] = {
      {DTYPE_INDEX, 64}, {DTYPE_F16, 16}, {DTYPE_BF16, 16}, {DTYPE_F32, 32}, {DTYPE_F64, 64}};
  for (size_t i = 0; i < COUNT_OF(named); i++) {
    char name[DTYPE_NAME_SIZE];
    *out = named[i];
    if (spells(at, end, dtype_name(named[i], name))) return true;
  }
  if (at < end && (*at == 's' || *at == 'u')) at++;
  if (at == end || *at++ != 'i') return false;
  int64_t width;
  if (!take_count(&at, end, &width) || at != end || width < 1 || width > MAX_WIDTH) return false;
  *out = (dtype){DTYPE_INT, (unsigned)width};
  return true;
}

bool literal_parse_type(const char *text, size_t length, host_tensor *out) {
  const char *at = text, *end = text + length;
  while (at < end && isspace((unsigned char)*at)) at++;
  while (at < end && isspace((unsigned char)end[-1])) end--;
  *out = (host_tensor){0};
  while (at < end && isdigit((unsigned char)*at)) {
    if (out->rank == MAX_RANK || !take_count(&at, end, &out->shape[out->rank++])) return false;
    if (at == end || *at++ != 'x') return false;
  }
  return parse_element_type(at, end, &out->type);
}

// Rounds once where the C library can: a double would round an f32 twice.
static double read_float(dtype type, const char *text, char **end) {
  return type.kind == DTYPE_F32 ? strtof(text, end) : strtod(text, end);
}

// These two return what is wrong with the word, or NULL.
static const char *parse_float(dtype type, const char *word, const char *end, uint64_t *out) {
  char *stop;
  errno = 0;
  double value = read_float(type, word, &stop);
  if (stop != end) return "is not a number of type";
  bool means_infinity = isinf(value) && errno != ERANGE;
  *out = scalar_from_float(type, value);
  return isinf(scalar_to_float(type, *out)) && !means_infinity ? "does not fit in" : NULL;
}

static const char *parse_integer(dtype type, const char *word, const char *end, uint64_t *out) {
  if (type.width == 1 && (spells(word, end, "true") || spells(word, end, "false"))) {
    *out = *word == 't';
    return NULL;
  }
  bool negative = *word == '-';
  const char *digits = word + (negative || *word == '+');
  bool is_hex = digits[0] == '0' && tolower((unsigned char)digits[1]) == 'x';
  char *stop;
  errno = 0;
  uint64_t magnitude = strtoull(digits, &stop, is_hex ? 16 : 10);
  if (!isdigit((unsigned char)*digits) || stop != end) return "is not an integer of type";
  // Integers have no sign of their own, so both readings of the bits are welcome.
  uint64_t largest = negative ? UINT64_C(1) << (type.width - 1) : UINT64_MAX >> (64 - type.width);
  if (errno == ERANGE || magnitude > largest) return "does not fit in";
  *out = scalar_from_int(type, (int64_t)(negative ? -magnitude : magnitude));
  return NULL;
}

static kiln_status parse_scalar(diag_engine *diag, const location *where, dtype type,
                                const char *word, size_t length, uint64_t *out) {
  const char *fault =
      (dtype_is_float(type) ? parse_float : parse_integer)(type, word, word + length, out);
  if (!fault) return KILN_OK;
  char name[DTYPE_NAME_SIZE];
  return diag_invalid(diag, where, "'%.*s' %s %s", (int)min_i64((int64_t)length, MAX_QUOTED), word,
                      fault, dtype_name(type, name));
}

// Whether brackets that close after this many elements agree with the shape.
static bool ends_a_row(const host_tensor *tensor, size_t elements) {
  int64_t row = tensor->rank ? tensor->shape[tensor->rank - 1] : 1;
  return row == 0 || elements % (size_t)row == 0;
}

kiln_status literal_parse_elements(diag_engine *diag, const location *where, const char *text,
                                   host_tensor *tensor) {
  size_t count = tensor_count(tensor), given = 0;
  bool rows_agree = true;
  uint64_t bits = 0;
  for (const char *at = text; *at;) {
    size_t length = strcspn(at, SEPARATORS);
    if (length) {
      TRY(parse_scalar(diag, where, tensor->type, at, length, &bits));
      if (given < count) scalar_store(tensor->type, tensor->data, given, bits);
      given++;
    } else if (*at == ']' && !ends_a_row(tensor, given)) {
      rows_agree = false;
    }
    at += length ? length : 1;
  }
  if (given == 1)
    for (size_t i = 0; i < count; i++) scalar_store(tensor->type, tensor->data, i, bits);
  else if (given && given != count)
    return diag_invalid(diag, where, "the shape has %zu element%s, but %zu are given", count,
                        count == 1 ? "" : "s", given);
  else if (!rows_agree)
    return diag_invalid(diag, where, "the brackets do not hold rows of %" PRId64 " elements",
                        tensor->shape[tensor->rank - 1]);
  return KILN_OK;
}

static const double LARGE = 1e9; // From here on a number may have an exponent.

// A decimal of up to this many digits is what its nearest float prints as, with zeros behind it
// that `%g` drops. So no fewer need be tried.
static int safe_digits(dtype type, double value) {
  if (fabs(value) >= LARGE) return 1; // More would take its exponent away.
  if (type.kind == DTYPE_F32 && fabs(value) >= FLT_MIN) return FLT_DIG;
  return type.kind == DTYPE_F64 && fabs(value) >= DBL_MIN ? DBL_DIG : 1;
}

static void print_float(dtype type, uint64_t bits, strbuf *out) {
  enum { MAX_DIGITS = 17, TEXT_SIZE = 32 };
  double value = scalar_to_float(type, bits);
  char text[TEXT_SIZE] = "nan";
  for (int digits = safe_digits(type, value); digits <= MAX_DIGITS && !isnan(value); digits++) {
    (void)snprintf(text, sizeof text, "%.*g", digits, value);
    // More digits are better than `1e+02`.
    bool needless_exponent = strstr(text, "e+") && fabs(value) < LARGE;
    if (!needless_exponent && scalar_from_float(type, read_float(type, text, NULL)) == bits) break;
  }
  strbuf_puts(out, text);
}

void literal_print_element(const host_tensor *tensor, size_t position, strbuf *out) {
  dtype type = tensor->type;
  uint64_t bits = scalar_load(type, tensor->data, position);
  if (dtype_is_float(type))
    print_float(type, bits, out);
  else if (tensor->is_unsigned || type.width == 1)
    strbuf_printf(out, "%" PRIu64, bits);
  else
    strbuf_printf(out, "%" PRId64, scalar_to_int(type, bits));
}

// How many dimensions, the outermost aside, start anew at this element.
static size_t rows_starting_at(const host_tensor *tensor, size_t position) {
  size_t rows = 0;
  for (size_t dim = tensor->rank; dim-- > 1 && position % (size_t)tensor->shape[dim] == 0; rows++)
    position /= (size_t)tensor->shape[dim];
  return rows;
}

void literal_print(const host_tensor *tensor, size_t max_elements, strbuf *out) {
  tensor_print_type(tensor, out);
  strbuf_putc(out, '=');
  for (size_t i = 0, count = tensor_count(tensor); i < count; i++) {
    size_t opening = rows_starting_at(tensor, i);
    if (i && !opening) strbuf_putc(out, ' ');
    if (i == max_elements) {
      strbuf_puts(out, "...");
      return;
    }
    while (opening--) strbuf_putc(out, '[');
    literal_print_element(tensor, i, out);
    for (size_t closing = rows_starting_at(tensor, i + 1); closing--;) strbuf_putc(out, ']');
  }
}

void literal_print_index(const host_tensor *tensor, size_t position, strbuf *out) {
  size_t stride = tensor_count(tensor);
  for (size_t dim = 0; dim < tensor->rank; dim++) {
    stride /= (size_t)tensor->shape[dim];
    strbuf_printf(out, "%s%zu", dim ? ", " : "[", position / stride);
    position %= stride;
  }
  if (tensor->rank) strbuf_putc(out, ']');
}
