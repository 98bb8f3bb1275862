// describe.c: what scripts and the emitter know about a CPU.
// LLVM's C API can neither check a processor's name nor list its features, so named CPUs come from
// the table here. Code uses only the listed features, and the name only tunes it; that makes the
// test of whether the host can run it exact.
#include "backends/cpu/describe.h"

#include "core/support/features.h"
#include "core/support/suggest.h"

#include <llvm-c/Core.h>
#include <llvm-c/TargetMachine.h>
#include <stdio.h>
#include <stdlib.h>

#define X86_V1 "+cmov,+sse,+sse2"
#define X86_V2 X86_V1 ",+cx16,+popcnt,+sahf,+sse3,+ssse3,+sse4.1,+sse4.2"
#define X86_AVX X86_V2 ",+avx"
#define X86_V3 X86_AVX ",+avx2,+bmi,+bmi2,+f16c,+fma,+lzcnt,+movbe"
#define X86_V3_VNNI X86_V3 ",+avxvnni,+gfni"
#define X86_V3_INT8 X86_V3_VNNI ",+avxvnniint8"
#define X86_V4 X86_V3 ",+avx512f,+avx512bw,+avx512cd,+avx512dq,+avx512vl"
#define X86_VNNI X86_V4 ",+avx512vnni"
#define X86_VBMI X86_VNNI ",+avx512vbmi,+avx512vbmi2,+avx512bitalg,+avx512vpopcntdq,+gfni"
#define X86_BF16 X86_VBMI ",+avx512bf16"
#define ARM_V8 "+fp-armv8,+neon"
#define ARM_DOT ARM_V8 ",+dotprod,+fullfp16"
#define ARM_BF16 ARM_DOT ",+bf16,+i8mm"

typedef struct {
  const char *name, *features;
  int64_t l1_kib, l2_kib, l3_mib;
} cpu_model;

static const cpu_model known_cpus[] = {
    {"x86-64", X86_V1, 32, 256, 8},
    {"x86-64-v2", X86_V2, 32, 256, 8},
    {"x86-64-v3", X86_V3, 32, 512, 16},
    {"x86-64-v4", X86_V4, 32, 1024, 32},
    {"nehalem", X86_V2, 32, 256, 8},
    {"westmere", X86_V2, 32, 256, 12},
    {"sandybridge", X86_AVX, 32, 256, 8},
    {"ivybridge", X86_AVX ",+f16c", 32, 256, 8},
    {"haswell", X86_V3, 32, 256, 8},
    {"core-avx2", X86_V3, 32, 256, 8},
    {"broadwell", X86_V3, 32, 256, 8},
    {"skylake", X86_V3, 32, 256, 8},
    {"alderlake", X86_V3_VNNI, 48, 1280, 24},
    {"raptorlake", X86_V3_VNNI, 48, 2048, 32},
    {"meteorlake", X86_V3_VNNI, 48, 2048, 24},
    {"arrowlake", X86_V3_INT8, 48, 3072, 32},
    {"lunarlake", X86_V3_INT8, 48, 2560, 12},
    {"sierraforest", X86_V3_INT8, 32, 1024, 32},
    {"skylake-avx512", X86_V4, 32, 1024, 32},
    {"cascadelake", X86_VNNI, 32, 1024, 32},
    {"cooperlake", X86_VNNI ",+avx512bf16", 32, 1024, 32},
    {"icelake-client", X86_VBMI, 48, 512, 8},
    {"icelake-server", X86_VBMI, 48, 1280, 32},
    {"tigerlake", X86_VBMI, 48, 1280, 12},
    {"rocketlake", X86_VBMI, 48, 512, 16},
    {"sapphirerapids", X86_BF16 ",+avxvnni,+avx512fp16", 48, 2048, 32},
    {"emeraldrapids", X86_BF16 ",+avxvnni,+avx512fp16", 48, 2048, 32},
    {"graniterapids", X86_BF16 ",+avxvnni,+avx512fp16", 48, 2048, 32},
    {"znver1", X86_V3, 32, 512, 8},
    {"znver2", X86_V3, 32, 512, 16},
    {"znver3", X86_V3, 32, 512, 32},
    {"znver4", X86_BF16, 32, 1024, 32},
    {"znver5", X86_BF16 ",+avxvnni", 48, 1024, 32},
    {"aarch64", ARM_V8, 32, 512, 8},
    {"cortex-a53", ARM_V8, 32, 512, 1},
    {"cortex-a55", ARM_DOT, 32, 128, 2},
    {"cortex-a72", ARM_V8, 32, 1024, 1},
    {"cortex-a76", ARM_DOT, 64, 512, 2},
    {"cortex-a78", ARM_DOT, 64, 512, 4},
    {"neoverse-n1", ARM_DOT, 64, 1024, 32},
    {"neoverse-n2", ARM_BF16, 64, 1024, 32},
    {"neoverse-v1", ARM_BF16, 64, 1024, 32},
    {"neoverse-v2", ARM_BF16, 64, 1024, 32},
    {"apple-m1", ARM_DOT, 128, 3072, 8},
    {"apple-m2", ARM_BF16, 128, 4096, 8},
    {"apple-m3", ARM_BF16, 128, 4096, 8},
    {"apple-m4", ARM_BF16, 128, 4096, 8},
};

#if defined(__aarch64__)
static const bool host_is_arm = true;
#elif defined(__x86_64__)
static const bool host_is_arm = false;
#else
#error "kiln runs on x86-64 and AArch64"
#endif

static target_info describe_model(const cpu_model *model, bool is_arm) {
  const char *features = model->features;
  bool avx512 = features_have(features, "avx512bw") && features_have(features, "avx512vl");
  int64_t bytes = features_have(features, "avx") ? 32 : 16;
  return (target_info){
      .kind = TARGET_CPU,
      .triple = is_arm ? "aarch64-unknown-linux-gnu" : "x86_64-unknown-linux-gnu",
      .arch = is_arm ? "aarch64" : "x86_64",
      .cpu = model->name,
      .features = features,
      .vector_bytes = avx512 ? 64 : bytes,
      .vector_registers = avx512 || is_arm ? 32 : 16,
      .has_fma = is_arm || features_have(features, "fma"),
      .has_masks = avx512,
      .cache_line = 64,
      .l1_bytes = model->l1_kib << 10,
      .l2_bytes = model->l2_kib << 10,
      .l3_bytes = model->l3_mib << 20,
  };
}

enum { CACHE_TEXT_SIZE = 32, MAX_CACHES = 8 };

static bool read_cache_file(int cache, const char *name, char text[CACHE_TEXT_SIZE]) {
  char path[96];
  (void)snprintf(path, sizeof path, "/sys/devices/system/cpu/cpu0/cache/index%d/%s", cache, name);
  FILE *file = fopen(path, "re");
  if (!file) return false;
  bool found = fgets(text, CACHE_TEXT_SIZE, file) != NULL;
  (void)fclose(file);
  return found;
}

// 0 if the kernel does not say.
static int64_t read_cache_number(int cache, const char *name) {
  char text[CACHE_TEXT_SIZE];
  return read_cache_file(cache, name, text) ? strtoll(text, NULL, 10) : 0;
}

// The kernel knows better than `sysconf`, which on AMD adds up the L3 caches of all core complexes.
static void read_host_caches(target_info *target) {
  int64_t *levels[] = {&target->l1_bytes, &target->l2_bytes, &target->l3_bytes};
  char type[CACHE_TEXT_SIZE];
  for (int cache = 0; cache < MAX_CACHES && read_cache_file(cache, "type", type); cache++) {
    int64_t level = read_cache_number(cache, "level"), kib = read_cache_number(cache, "size");
    if (str_equal(type, "Instruction\n") || level < 1 || level > 3 || kib <= 0) continue;
    *levels[level - 1] = kib << 10;
    if (level == 1)
      target->cache_line = max_i64(read_cache_number(cache, "coherency_line_size"), 64);
  }
}

static char *adopt_message(arena *memory, char *message) {
  char *copy = arena_string(memory, message, strlen(message));
  LLVMDisposeMessage(message);
  return copy;
}

static target_info describe_host(arena *memory) {
  cpu_model host = {adopt_message(memory, LLVMGetHostCPUName()),
                    adopt_message(memory, LLVMGetHostCPUFeatures()), 32, 512, 8};
  target_info target = describe_model(&host, host_is_arm);
  read_host_caches(&target);
  return target;
}

static kiln_status refuse_name(diag_engine *diag, const char *name) {
  suggestion nearest = {.wanted = name};
  strbuf names = {0};
  for (size_t i = 0; i < COUNT_OF(known_cpus); i++) {
    suggestion_offer(&nearest, known_cpus[i].name);
    strbuf_printf(&names, ", %s", known_cpus[i].name);
  }
  if (nearest.best)
    diag_report(diag, DIAG_ERROR, NULL, "unknown CPU '%s'; did you mean '%s'?", name, nearest.best);
  else
    diag_report(diag, DIAG_ERROR, NULL, "unknown CPU '%s'", name);
  diag_note(diag, NULL, "the CPUs are host%s", strbuf_text(&names));
  strbuf_destroy(&names);
  return KILN_INVALID;
}

kiln_status cpu_describe(diag_engine *diag, arena *memory, const char *name, target_info *out) {
  for (size_t i = 0; name && i < COUNT_OF(known_cpus); i++) {
    if (!str_equal(name, known_cpus[i].name)) continue;
    *out = describe_model(&known_cpus[i], features_have(known_cpus[i].features, "neon"));
    return KILN_OK;
  }
  *out = describe_host(memory);
  if (!name || str_equal(name, "host") || str_equal(name, "native") || str_equal(name, out->cpu))
    return KILN_OK;
  return refuse_name(diag, name);
}

kiln_status cpu_describe_host_part(diag_engine *diag, arena *memory, const target_info *target,
                                   target_info *out) {
  *out = *target;
  if (target->kind != TARGET_CUDA) return KILN_OK;
  TRY(cpu_describe(diag, memory, host_is_arm ? "aarch64" : "x86-64", out));
  out->exact = target->exact;
  return KILN_OK;
}

kiln_status cpu_check_host(diag_engine *diag, const target_info *target) {
  if (target->kind == TARGET_CUDA) return KILN_OK;
  if (str_equal(target->arch, "aarch64") != host_is_arm)
    return diag_error(diag, NULL, "cannot run code for '%s': this machine is not %s", target->cpu,
                      target->arch);
  char *host = LLVMGetHostCPUFeatures();
  kiln_status status = KILN_OK;
  for (const char *at = strchr(target->features, '+'); at && !status; at = strchr(at, '+')) {
    size_t length = strcspn(++at, ",");
    if (!features_include(host, at, length))
      status = diag_error(diag, NULL, "cannot run code for '%s': this machine lacks %.*s",
                          target->cpu, (int)length, at);
  }
  LLVMDisposeMessage(host);
  return status;
}
