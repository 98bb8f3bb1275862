// word_table.h: a hash table from words to entries, which their owners allocate.
// Entries may share a key, and the newest is found first. Nothing here can fail: a table that
// cannot grow just gets slower.
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct word_entry {
  uint64_t key;
  struct word_entry *next;
} word_entry;

// `{0}` is empty.
typedef struct {
  word_entry **buckets, *only; // `only` is the one bucket until there are more.
  size_t count;
  unsigned bits;
} word_table;

void word_table_add(word_table *t, word_entry *entry);
// NULL if there is none.
word_entry *word_table_find(word_table *t, uint64_t key);
void word_table_remove(word_table *t, word_entry *entry);
// `visit` may remove the entry that it gets, but adds none.
void word_table_each(word_table *t, void (*visit)(void *user, word_entry *entry), void *user);
// Leaves the entries alone.
void word_table_destroy(word_table *t);
