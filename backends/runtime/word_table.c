// word_table.c: see word_table.h. A key's bucket is the top bits of its hash, so doubling splits
// each chain in two, in order.
#include "backends/runtime/word_table.h"

#include <stdlib.h>

static word_entry **buckets_of(word_table *t) { return t->buckets ? t->buckets : &t->only; }

static word_entry **chain_of(word_table *t, uint64_t key) {
  return buckets_of(t) + (t->bits ? key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - t->bits) : 0);
}

static void append(void *table, word_entry *entry) {
  word_entry **link = chain_of(table, entry->key);
  while (*link) link = &(*link)->next;
  entry->next = NULL;
  *link = entry;
}

static void grow(word_table *t) {
  word_table larger = {(word_entry **)calloc((size_t)2 << t->bits, sizeof(word_entry *)), NULL,
                       t->count, t->bits + 1};
  if (!larger.buckets) return;
  word_table_each(t, append, &larger);
  word_table_destroy(t);
  *t = larger;
}

void word_table_add(word_table *t, word_entry *entry) {
  if (t->count++ >> t->bits) grow(t);
  word_entry **chain = chain_of(t, entry->key);
  entry->next = *chain;
  *chain = entry;
}

word_entry *word_table_find(word_table *t, uint64_t key) {
  word_entry *entry = *chain_of(t, key);
  while (entry && entry->key != key) entry = entry->next;
  return entry;
}

void word_table_remove(word_table *t, word_entry *entry) {
  word_entry **link = chain_of(t, entry->key);
  while (*link != entry) link = &(*link)->next;
  *link = entry->next;
  t->count--;
}

void word_table_each(word_table *t, void (*visit)(void *user, word_entry *entry), void *user) {
  for (size_t i = 0; i < (size_t)1 << t->bits; i++) {
    for (word_entry *entry = buckets_of(t)[i], *next; entry; entry = next) {
      next = entry->next;
      visit(user, entry);
    }
  }
}

void word_table_destroy(word_table *t) {
  free((void *)t->buckets);
  *t = (word_table){0};
}
