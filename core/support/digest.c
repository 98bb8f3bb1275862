// digest.c: see digest.h. The hash is xxHash's XXH128.
#include "core/support/digest.h"

#include <xxhash.h>

digest digest_of(const void *bytes, size_t length) {
  XXH128_hash_t hash = XXH3_128bits(bytes, length);
  return (digest){hash.high64, hash.low64};
}

digest digest_finish(strbuf *record) {
  digest d = digest_of(strbuf_text(record), record->length);
  strbuf_destroy(record);
  return d;
}

const char *digest_hex(arena *a, digest d) {
  return arena_format(a, "%016" PRIx64 "%016" PRIx64, d.high, d.low);
}

void record_word(strbuf *record, uint64_t word) { strbuf_append(record, &word, sizeof word); }

void record_digest(strbuf *record, digest d) {
  record_word(record, d.high);
  record_word(record, d.low);
}

void record_bytes(strbuf *record, const void *bytes, size_t length) {
  record_word(record, length);
  if (length) strbuf_append(record, bytes, length);
  strbuf_putc(record, '\0');
}

void record_text(strbuf *record, const char *text) {
  record_word(record, text != NULL);
  if (text) record_bytes(record, text, strlen(text));
}

uint64_t record_read_word(record_reader *r) {
  uint64_t word = 0;
  r->failed |= (size_t)(r->end - r->at) < sizeof word;
  if (r->failed) return 0;
  memcpy(&word, r->at, sizeof word);
  r->at += sizeof word;
  return word;
}

digest record_read_digest(record_reader *r) {
  uint64_t high = record_read_word(r);
  return (digest){high, record_read_word(r)};
}

const char *record_read_bytes(record_reader *r, size_t *length) {
  uint64_t count = record_read_word(r);
  r->failed |= count >= (size_t)(r->end - r->at) || r->at[count];
  *length = r->failed ? 0 : count;
  if (r->failed) return "";
  r->at += count + 1;
  return r->at - count - 1;
}

const char *record_read_text(record_reader *r) {
  size_t length;
  return record_read_word(r) ? record_read_bytes(r, &length) : NULL;
}
