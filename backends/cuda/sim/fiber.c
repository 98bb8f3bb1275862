// fiber.c: see fiber.h. A fiber's record lies at the top of its own mapping, above its stack.
#include "backends/cuda/sim/fiber.h"

#include <stdint.h>
#include <sys/mman.h>

#ifndef __has_feature
#define __has_feature(name) 0
#endif
#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)
#include <sanitizer/asan_interface.h>
#define WITH_ASAN(...) __VA_ARGS__
#else
#define WITH_ASAN(...)
#endif
#if defined(__SANITIZE_THREAD__) || __has_feature(thread_sanitizer)
#include <sanitizer/tsan_interface.h>
#define WITH_TSAN(...) __VA_ARGS__
#else
#define WITH_TSAN(...)
#endif

enum { GUARD_BYTES = 64 << 10, CACHE_LINE = 64 };

struct fiber {
  void *other; // The stack pointer of whichever side is not running.
  void (*work)(void *user);
  void *user;
  char *memory;
  size_t bytes;
  WITH_ASAN(const void *caller_stack; size_t caller_bytes;)
  WITH_TSAN(void *tsan, *caller_tsan;)
};

// Exchanges the stack pointer with `f->other`. A new fiber "returns" to its first function, which
// finds `f` as its argument.
__attribute__((visibility("hidden"))) void fiber_switch(fiber *f);
__asm__(".pushsection .text.fiber_switch, \"ax\"\n"
        ".p2align 4\n"
        ".globl fiber_switch\n"
        ".hidden fiber_switch\n"
        ".type fiber_switch, %function\n"
        "fiber_switch:\n"
#if defined(__x86_64__)
        ".irp r, rbp, rbx, r12, r13, r14, r15\n"
        "push %\\r\n"
        ".endr\n"
        "mov (%rdi), %rax\n"
        "mov %rsp, (%rdi)\n"
        "mov %rax, %rsp\n"
        ".irp r, r15, r14, r13, r12, rbx, rbp\n"
        "pop %\\r\n"
        ".endr\n"
#else
        "stp x29, x30, [sp, -160]!\n"
        "stp x19, x20, [sp, 16]\n"
        "stp x21, x22, [sp, 32]\n"
        "stp x23, x24, [sp, 48]\n"
        "stp x25, x26, [sp, 64]\n"
        "stp x27, x28, [sp, 80]\n"
        "stp d8, d9, [sp, 96]\n"
        "stp d10, d11, [sp, 112]\n"
        "stp d12, d13, [sp, 128]\n"
        "stp d14, d15, [sp, 144]\n"
        "ldr x1, [x0]\n"
        "mov x2, sp\n"
        "str x2, [x0]\n"
        "mov sp, x1\n"
        "ldp x19, x20, [sp, 16]\n"
        "ldp x21, x22, [sp, 32]\n"
        "ldp x23, x24, [sp, 48]\n"
        "ldp x25, x26, [sp, 64]\n"
        "ldp x27, x28, [sp, 80]\n"
        "ldp d8, d9, [sp, 96]\n"
        "ldp d10, d11, [sp, 112]\n"
        "ldp d12, d13, [sp, 128]\n"
        "ldp d14, d15, [sp, 144]\n"
        "ldp x29, x30, [sp], 160\n"
#endif
        "ret\n"
        ".size fiber_switch, . - fiber_switch\n"
        ".popsection\n");

// What a switch pops, in words. On x86 one more leaves the stack as a call would.
#if defined(__x86_64__)
enum { FRAME_WORDS = 8, RETURN_WORD = 6 };
#else
enum { FRAME_WORDS = 20, RETURN_WORD = 1 };
#endif

static void start(fiber *f) {
  WITH_ASAN(__sanitizer_finish_switch_fiber(NULL, &f->caller_stack, &f->caller_bytes));
  f->work(f->user);
  __builtin_trap();
}

fiber *fiber_create(size_t stack_bytes, void (*work)(void *user), void *user) {
  size_t bytes = (stack_bytes / GUARD_BYTES + 3) * GUARD_BYTES;
  char *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) return NULL;
  if (mprotect(memory, GUARD_BYTES, PROT_NONE) != 0) {
    (void)munmap(memory, bytes);
    return NULL;
  }
  // Stacks that all began at the same place in a page would compete for a few sets of the cache.
  size_t stagger = (uintptr_t)memory / bytes * 7 % 64 * CACHE_LINE;
  fiber *f = (fiber *)(memory + bytes - stagger - 2 * CACHE_LINE);
  _Static_assert(sizeof *f <= 2 * CACHE_LINE, "the record fits");
  uintptr_t *frame = (uintptr_t *)f - FRAME_WORDS;
  frame[RETURN_WORD] = (uintptr_t)start;
  *f = (fiber){frame, work, user, memory, bytes};
  WITH_TSAN(f->tsan = __tsan_create_fiber(0));
  return f;
}

void fiber_destroy(fiber *f) {
  WITH_TSAN(__tsan_destroy_fiber(f->tsan));
  WITH_ASAN(ASAN_UNPOISON_MEMORY_REGION(f->other, (size_t)((char *)f - (char *)f->other)));
  (void)munmap(f->memory, f->bytes);
}

void fiber_resume(fiber *f) {
  WITH_ASAN(void *fake_stack; __sanitizer_start_switch_fiber(&fake_stack, f->memory, f->bytes));
  WITH_TSAN(f->caller_tsan = __tsan_get_current_fiber(); __tsan_switch_to_fiber(f->tsan, 0));
  fiber_switch(f);
  WITH_ASAN(__sanitizer_finish_switch_fiber(fake_stack, NULL, NULL));
}

void fiber_yield(fiber *self) {
  WITH_ASAN(void *fake_stack;
            __sanitizer_start_switch_fiber(&fake_stack, self->caller_stack, self->caller_bytes));
  WITH_TSAN(__tsan_switch_to_fiber(self->caller_tsan, 0));
  fiber_switch(self);
  WITH_ASAN(__sanitizer_finish_switch_fiber(fake_stack, &self->caller_stack, &self->caller_bytes));
}
