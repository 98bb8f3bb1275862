// split_mix.h: SplitMix64, whose numbers are the same on every machine.
#pragma once

#include <stdint.h>

#define SPLIT_MIX_STEP UINT64_C(0x9e3779b97f4a7c15)

// The state after `count` more numbers.
static inline uint64_t split_mix_skip(uint64_t state, uint64_t count) {
  return state + count * SPLIT_MIX_STEP;
}

// Any state will do, so one step also serves to scramble a word.
static inline uint64_t split_mix(uint64_t *state) {
  uint64_t z = *state += SPLIT_MIX_STEP;
  z = (z ^ z >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
  z = (z ^ z >> 27) * UINT64_C(0x94d049bb133111eb);
  return z ^ z >> 31;
}
