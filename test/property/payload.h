// payload.h: runs payload.lua or whole.lua, which draw programs and their inputs.
#pragma once

#include "core/support/tensor.h"

typedef struct {
  VEC(const char *) inputs; // As `--input` takes them.
  VEC(double) errors;       // For each result, how far two right answers can be apart.
} payload_call;

typedef struct {
  source_file model;
  VEC(payload_call) calls;
} payload;

typedef struct {
  uint64_t seed;
  bool whole; // A program of whole.lua, and not a few ops of payload.lua.
  bool large; // Some extents span several vectors; in a whole program, several tiles.
  bool exact, for_gpu;
} payload_kind;

typedef struct lua_State payload_source;

payload_source *payload_source_create(void);
void payload_source_destroy(payload_source *source);
// The result lives in `memory`.
kiln_status payload_draw(payload_source *source, diag_engine *diag, arena *memory,
                         payload_kind kind, payload *out);
