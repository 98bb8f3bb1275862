// files.c: gives a program under mlir-runner the input and output that `kiln run` has.
// INPUTS lists NumPy files of version 1, which are mapped. OUTPUT gets the result's bytes.
#include <err.h>
#include <fcntl.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

enum { NPY_PREFIX_BYTES = 10 }; // It ends with the length of the header.

static void *elements_of(int input) {
  const char *path = (const char *[]){INPUTS}[input];
  int file = open(path, O_RDONLY);
  if (file < 0) err(1, "%s", path);
  uint8_t *bytes = mmap(NULL, (size_t)lseek(file, 0, SEEK_END), PROT_READ, MAP_PRIVATE, file, 0);
  if (bytes == MAP_FAILED) err(1, "%s", path);
  return bytes + NPY_PREFIX_BYTES + bytes[8] + 256 * bytes[9];
}

// One each, since MLIR declares them with different types.
void *input0(void) { return elements_of(0); }
void *input1(void) { return elements_of(1); }
void *input2(void) { return elements_of(2); }

void output(const void *elements, int64_t bytes) {
  int file = open(OUTPUT, O_WRONLY | O_CREAT | O_TRUNC, 0600);
  if (file < 0 || write(file, elements, (size_t)bytes) != bytes) err(1, "%s", OUTPUT);
}
