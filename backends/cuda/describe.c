// describe.c: the GPUs that kiln compiles for. A thread's widest load is the "vector register".
#include "backends/cuda/cuda.h"

static const struct {
  const char *arch;
  int64_t shared_kib, l1_kib, l2_mib; // Shared memory is what one block can ask for.
  int64_t multiprocessors;            // Of an A100 and an H100.
} gpus[] = {{"sm_80", 163, 192, 40, 108}, {"sm_90", 227, 256, 50, 132}};

kiln_status cuda_describe(diag_engine *diag, const char *arch, target_info *out) {
  for (size_t i = 0; i < COUNT_OF(gpus); i++) {
    if (arch && !str_equal(arch, gpus[i].arch)) continue;
    *out = (target_info){.kind = TARGET_CUDA,
                         .triple = "nvptx64-nvidia-cuda",
                         .cpu = gpus[i].arch,
                         .features = "+ptx78",
                         .arch = gpus[i].arch,
                         .vector_bytes = 16,
                         .vector_registers = 63,
                         .has_fma = true,
                         .cache_line = 128,
                         .l1_bytes = gpus[i].l1_kib << 10,
                         .l2_bytes = gpus[i].l2_mib << 20,
                         .warp_size = 32,
                         .max_threads = 1024,
                         .multiprocessors = gpus[i].multiprocessors,
                         .shared_bytes = gpus[i].shared_kib << 10};
    return KILN_OK;
  }
  return diag_invalid(diag, NULL,
                      "unknown GPU architecture '%s'; kiln compiles for sm_80 and sm_90", arch);
}
