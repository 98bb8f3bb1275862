// payload.h: runs payload.lua, which draws programs and their inputs.
#pragma once

#include "core/support/tensor.h"

typedef struct {
  source_file model;
  VEC(const char *) inputs; // As `--input` takes them.
  VEC(double) errors;       // For each result, how far two right answers can be apart.
} payload;

typedef struct lua_State payload_source;

payload_source *payload_source_create(void);
void payload_source_destroy(payload_source *source);
// The result lives in `memory`. A `large` one has some extents of several vectors.
kiln_status payload_draw(payload_source *source, diag_engine *diag, arena *memory, uint64_t seed,
                         bool exact, bool large, bool for_gpu, payload *out);
