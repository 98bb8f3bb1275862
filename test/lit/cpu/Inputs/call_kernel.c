// call_kernel FOLDER RESULT ARGUMENT...: calls one kernel, with no runtime behind it, on random
// arguments, and prints flags that make `kiln run` repeat the call and compare the result.
// Each is a type such as `3x5xi8`. Integers take their whole range. Floats are from 0.5 to 2 in
// size, and after a `!` half of them are zeros, subnormals, infinities or NaN.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef uint32_t loop_body(void *worker, const void *closure, int64_t begin, int64_t end);
uint32_t kernel(void *worker, int64_t *slots);

void *kiln_runtime_allocate(void *worker, uint64_t bytes) {
  return memset(aligned_alloc(64, bytes / 64 * 64 + 64), 0x55, bytes);
}
void kiln_runtime_release(void *worker, void *buffer) { free(buffer); }
uint32_t kiln_runtime_parallel(void *worker, loop_body *body, const void *closure, int64_t trips) {
  return body(worker, closure, 0, trips);
}

typedef struct {
  size_t rank, count, size;
  int64_t shape[8];
  const char *element;
} type;

static type parse(char *text) {
  type t = {.count = 1};
  for (; *text >= '0' && *text <= '9'; text++)
    t.count *= t.shape[t.rank++] = strtol(text, &text, 10);
  t.element = text;
  t.size = atoi(text + strcspn(text, "0123456789")) / 8;
  return t;
}

static uint32_t make_element(const char *element) {
  static const uint16_t specials[] = {0, 0, 1, 0x7f, 0x40, 0x7f80, 0x7f80, 0x7fc0};
  uint32_t bits = (uint32_t)rand() << 16 ^ (uint32_t)rand();
  if (element[0] == 'i') return bits;
  if (strchr(element, '!') && rand() % 2) return (bits & 0x8000) | specials[rand() % 8];
  return (bits & 0x80ff) | 0x3f00;
}

static void record(const char *folder, const char *flag, int number, const char *text, type t,
                   const void *data) {
  char path[4096];
  snprintf(path, sizeof path, "%s/%s%d.bin", folder, flag, number);
  FILE *file = fopen(path, "w");
  fwrite(data, t.size, t.count, file);
  fclose(file);
  printf("--%s=%.*s=@%s\n", flag, (int)strcspn(text, "!"), text, path);
}

int main(int argc, char **argv) {
  static int64_t worker[8], slots[64];
  int64_t *slot = slots;
  for (int i = 3; i < argc; i++) {
    type t = parse(argv[i]);
    char *data = kiln_runtime_allocate(worker, t.count * t.size);
    for (size_t k = 0; k < t.count; k++)
      memcpy(data + k * t.size, &(uint32_t){make_element(t.element)}, t.size);
    record(argv[1], "input", i, argv[i], t, data);
    *slot++ = (int64_t)data;
    for (size_t dim = 0; dim < t.rank; dim++) *slot++ = t.shape[dim];
  }
  if (kernel(worker, slots)) return 2;
  record(argv[1], "expected_output", 0, argv[2], parse(argv[2]), (void *)*slot);
}
