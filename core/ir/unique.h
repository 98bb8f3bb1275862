// unique.h: how the files of core/ir make equal objects one.
// Start a key, add all that tells the object from others, then ask a table for its slot. Nothing
// else may be uniqued in between.
#pragma once

#include "core/ir/context.h"

static inline void key_add(ir_context *ctx, const void *bytes, size_t length) {
  strbuf *key = &ctx->key; // It is no text, so where there is room the zero byte is left out.
  if (length >= key->capacity - key->length) {
    strbuf_append(key, bytes, length);
  } else if (length) {
    memcpy(key->data + key->length, bytes, length);
    key->length += length;
  }
}
static inline void key_add_int(ir_context *ctx, int64_t v) { key_add(ctx, &v, sizeof v); }
static inline void key_add_pointer(ir_context *ctx, const void *p) {
  key_add_int(ctx, (int64_t)(uintptr_t)p);
}
#define KEY_ADD_LIST(ctx, list)                                                                    \
  (key_add_int((ctx), (int64_t)(list).count),                                                      \
   key_add((ctx), (const void *)(list).at, (list).count * sizeof *(list).at))

static inline void key_start(ir_context *ctx, int64_t kind) {
  ctx->key.length = 0;
  key_add_int(ctx, kind);
}
static inline void **key_slot(ir_context *ctx, byte_map *table) {
  return byte_map_slot(ctx->memory, table, ctx->key.data, ctx->key.length);
}
