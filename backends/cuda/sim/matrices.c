// matrices.c: `ldmatrix` and `mma.sync`, with the fragments that the PTX ISA manual gives them.
// The manual's formulas are written out here, and nothing is shared with the lowering, so that one
// checks the other. In them a lane's `group` is lane / 4, and its `member` is lane % 4.
#include "backends/cuda/sim/gpu.h"
#include "core/support/dtype.h"

// False if the instruction has no meaning, and that is excused.
static bool has_whole_warp(sim_gpu *g, const sim_site *site, uint32_t mask) {
  if (mask != UINT32_MAX && !g->launch.is_excused)
    sim_fault(g, CUDA_LAUNCH_FAILED, site, NULL, "%s needs a warp of 32 threads, not %d",
              site->name, __builtin_popcount(mask));
  return mask == UINT32_MAX;
}

// Lanes 8m to 8m + 7 have the addresses of the rows of matrix m. Of each matrix a lane gets two
// neighbours in row `group`, or in that column if it is transposed.
static void load_matrices(sim_gpu *g, const sim_site *site, sim_thread *lanes, uint32_t mask) {
  if (!has_whole_warp(g, site, mask)) return;
  int count = site->variant % LDMATRIX_TRANSPOSED;
  bool transposes = site->variant & LDMATRIX_TRANSPOSED;
  uint16_t matrices[4][8][8] = {0};
  for (int i = 0; i < 8 * count; i++) {
    g->launch.thread = &lanes[i];
    memcpy(matrices[i / 8][i % 8], sim_access(g, site, lanes[i].registers[0], lanes[i].trip),
           sizeof matrices[0][0]);
  }
  for (int lane = 0; lane < WARP; lane++)
    for (int m = 0, group = lane / 4, first = lane % 4 * 2; m < count; m++) {
      uint32_t low = transposes ? matrices[m][first][group] : matrices[m][group][first];
      uint32_t high = transposes ? matrices[m][first + 1][group] : matrices[m][group][first + 1];
      lanes[lane].registers[m] = low | high << 16;
    }
}

void sim_ldmatrix(sim_gpu *g, const sim_site *site, uint64_t *registers, uint64_t trip) {
  sim_wait_for_warp(g, site, registers, trip, UINT32_MAX, load_matrices);
}

// D = A * B + C. The operands are four registers of A, two of B, and then those of C.

enum { ROWS = 16, COLUMNS = 8, MAX_DEPTH = 16, FIRST_OF_B = 4, FIRST_OF_C = 6 };
static const dtype f16 = {DTYPE_F16, 16};

typedef struct {
  double a[ROWS][MAX_DEPTH], b[MAX_DEPTH][COLUMNS], c[ROWS][COLUMNS];
} operands;

static float as_float(uint64_t bits) {
  float value;
  memcpy(&value, &(uint32_t){(uint32_t)bits}, sizeof value);
  return value;
}

static uint32_t as_bits(float value) {
  uint32_t bits;
  memcpy(&bits, &value, sizeof bits);
  return bits;
}

// Element `i` of a fragment with two in each register, the first in the low half.
static double half_of(int type, const uint64_t *registers, int i) {
  uint64_t bits = registers[i / 2] >> i % 2 * 16 & 0xffff;
  if (type == MMA_BF16) return as_float(bits << 16);
  if ((bits & 0x7c00) == 0x7c00) return scalar_to_float(f16, bits);
  // Most of the time goes here. A finite f16 is an f32 with a smaller bias, also if denormal.
  return as_float((bits & 0x8000) << 16 | (bits & 0x7fff) << 13) * 0x1p112;
}

static void gather_halves(operands *o, int type, const uint64_t *registers, int group, int member) {
  for (int i = 0; i < 8; i++) {
    int row = i < 2 || (i >= 4 && i < 6) ? group : group + 8;
    o->a[row][member * 2 + i % 2 + (i < 4 ? 0 : 8)] = half_of(type, registers, i);
  }
  for (int i = 0; i < 4; i++)
    o->b[member * 2 + i % 2 + (i < 2 ? 0 : 8)][group] = half_of(type, registers + FIRST_OF_B, i);
}

// The last 13 bits of a tf32 are ignored.
static void gather_tf32(operands *o, const uint64_t *registers, int group, int member) {
  const uint32_t kept = ~UINT32_C(0x1fff);
  for (int i = 0; i < 4; i++)
    o->a[i % 2 ? group + 8 : group][i < 2 ? member : member + 4] = as_float(registers[i] & kept);
  for (int i = 0; i < 2; i++)
    o->b[i ? member + 4 : member][group] = as_float(registers[FIRST_OF_B + i] & kept);
}

static double *sum_of(operands *o, int lane, int i) {
  return &o->c[i < 2 ? lane / 4 : lane / 4 + 8][lane % 4 * 2 + i % 2];
}

// The manual leaves the order and rounding of the sum open. Here it is made in f64 and rounded.
static void multiply(sim_gpu *g, const sim_site *site, sim_thread *lanes, uint32_t mask) {
  if (!has_whole_warp(g, site, mask)) return;
  int type = site->variant % MMA_F16_SUMS, depth = type == MMA_TF32 ? 8 : 16;
  bool has_f16_sums = site->variant & MMA_F16_SUMS;
  operands o;
  for (int lane = 0; lane < WARP; lane++) {
    const uint64_t *registers = lanes[lane].registers, *c = registers + FIRST_OF_C;
    if (type == MMA_TF32)
      gather_tf32(&o, registers, lane / 4, lane % 4);
    else
      gather_halves(&o, type, registers, lane / 4, lane % 4);
    for (int i = 0; i < 4; i++)
      *sum_of(&o, lane, i) = has_f16_sums ? half_of(MMA_F16, c, i) : as_float(c[i]);
  }
  for (int row = 0; row < ROWS; row++)
    for (int k = 0; k < depth; k++)
#pragma GCC unroll 8
      for (int column = 0; column < COLUMNS; column++)
        o.c[row][column] += o.a[row][k] * o.b[k][column];
  for (int lane = 0; lane < WARP; lane++) {
    uint64_t *d = lanes[lane].registers;
    for (int i = 0; i < 4; i++)
      d[i] = has_f16_sums ? scalar_from_float(f16, *sum_of(&o, lane, i))
                          : as_bits((float)*sum_of(&o, lane, i));
    if (has_f16_sums) d[0] |= d[1] << 16, d[1] = d[2] | d[3] << 16;
  }
}

void sim_mma(sim_gpu *g, const sim_site *site, uint64_t *registers, uint64_t trip) {
  sim_wait_for_warp(g, site, registers, trip, UINT32_MAX, multiply);
}
