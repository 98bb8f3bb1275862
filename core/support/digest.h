// digest.h: 128-bit hashes of content, and the records of words and strings that are hashed or
// kept on disk. A record is in this machine's byte order.
#pragma once

#include "core/support/strbuf.h"

typedef struct {
  uint64_t high, low;
} digest;

digest digest_of(const void *bytes, size_t length);
// Destroys the buffer.
digest digest_finish(strbuf *record);
// 32 digits.
const char *digest_hex(arena *a, digest d);
static inline bool digest_equal(digest a, digest b) { return a.high == b.high && a.low == b.low; }

void record_word(strbuf *record, uint64_t word);
void record_digest(strbuf *record, digest d);
void record_bytes(strbuf *record, const void *bytes, size_t length);
// `text` may be NULL.
void record_text(strbuf *record, const char *text);

// What is read past the end is zero or empty, and sets `failed`.
typedef struct {
  const char *at, *end;
  bool failed;
} record_reader;

uint64_t record_read_word(record_reader *r);
digest record_read_digest(record_reader *r);
// These two point into the record, and are terminated.
const char *record_read_bytes(record_reader *r, size_t *length);
const char *record_read_text(record_reader *r);
