// program.c: the interpreter of program images.
// Buffers come from the calling thread's workspace, which the next call resets, so a call that
// fails just stops. What outlasts a call, splats and kept results, is in a workspace of the
// program's own. With a GPU, buffers are stand-ins, which are fetched before the host reads them.
#include "backends/runtime/program.h"

#include "backends/runtime/cuda_device.h"
#include "backends/runtime/image.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Stands for a site where the device fails outside any dispatch.
static const uint32_t BETWEEN_DISPATCHES = UINT32_MAX;

struct program {
  runtime *rt;
  cuda_device *device;
  runtime_entry *const *kernels;
  const image_header *image;
  runtime_slot *registers, *slots;
  workspace lasting;

  // Of the latest call.
  program_hooks hooks;
  uint32_t sites_before; // Those of the kernel that is running.
  program_error error;
  char *message;
};

static const void *table(const image_header *image, image_table which) {
  return (const char *)image + which.offset;
}

static const char *text(const image_header *image, uint32_t offset) {
  return (const char *)table(image, image->text) + offset;
}

program_signature program_signature_of(const void *image) {
  const image_header *header = image;
  return (program_signature){text(header, header->name), header->arguments.count,
                             header->results.count, table(header, header->arguments),
                             table(header, header->results)};
}

// Loading

static void *write_splat(workspace *fresh, const image_splat *splat) {
  uint64_t bytes;
  if (__builtin_mul_overflow(splat->copies, splat->element_size, &bytes)) return NULL;
  char *data = workspace_take(fresh, bytes);
  if (!data || !bytes || !splat->bits) return data;
  memcpy(data, &splat->bits, splat->element_size);
  for (size_t done = splat->element_size; done < bytes; done *= 2)
    memcpy(data + done, data, done < bytes - done ? done : bytes - done);
  return data;
}

static bool set_literals(program *p, const void *const *constants) {
  const image_header *image = p->image;
  const image_splat *splats = table(image, image->splats);
  const image_literal *literals = table(image, image->literals);
  void **written = (void **)calloc(image->splats.count + 1, sizeof *written);
  bool fits = written != NULL;
  for (size_t i = 0; fits && i < image->splats.count; i++) {
    written[i] = write_splat(&p->lasting, &splats[i]);
    fits = written[i] != NULL;
  }
  for (size_t i = 0; fits && i < image->literals.count; i++) {
    runtime_slot *target = &p->registers[literals[i].target];
    uint64_t value = literals[i].value;
    if (literals[i].kind == IMAGE_BITS) target->integer = (int64_t)value;
    if (literals[i].kind == IMAGE_CONSTANT) target->pointer = (void *)constants[value];
    if (literals[i].kind == IMAGE_SPLAT) target->pointer = written[value];
    if (literals[i].kind != IMAGE_BITS && p->device)
      fits = cuda_declare_constant(p->device, target->pointer);
  }
  free((void *)written);
  return fits;
}

program *program_create(runtime *rt, program_code code) {
  const image_header *image = code.image;
  program *p = malloc(sizeof *p);
  if (!p) return NULL;
  *p = (program){rt, runtime_device(rt), code.kernels, image};
  p->registers = calloc((size_t)image->registers + image->slots, sizeof *p->registers);
  if (!p->registers || !set_literals(p, code.constants)) {
    program_destroy(p);
    return NULL;
  }
  p->slots = p->registers + image->registers;
  return p;
}

void program_destroy(program *p) {
  if (!p) return;
  // Constants and kept results are among the registers.
  for (size_t i = 0; p->device && p->registers && i < p->image->registers; i++)
    cuda_forget(p->device, p->registers[i].pointer);
  workspace_destroy(&p->lasting);
  free(p->registers);
  free(p->message);
  free(p);
}

// Instructions. Those that can fail return the number of a site, or 0.

// Fills the first slots from a list, and returns what follows it.
static const uint32_t *pass(const program *p, const uint32_t *list) {
  for (uint32_t i = 0; i < list[0]; i++) {
    runtime_slot *item = &p->registers[list[1 + i] >> 1];
    p->slots[i] = list[1 + i] & 1 ? (runtime_slot){item} : *item;
  }
  return list + 1 + list[0];
}

static uint32_t fetch(const program *p, const runtime_slot *slots, size_t count) {
  return !p->device || cuda_fetch(p->device, slots, count) ? 0 : BETWEEN_DISPATCHES;
}

// Shows the slots up to `end`.
static bool watch(const program *p, const image_call *call, bool done, const runtime_slot *end) {
  if (!p->hooks.watch) return true;
  if (p->device && (!cuda_wait(p->device) || fetch(p, p->slots, (size_t)(end - p->slots))))
    return false;
  p->hooks.watch(p->hooks.user, call->dispatch, done, p->slots);
  return true;
}

static uint32_t launch(program *p, runtime_worker *worker, const image_call *call,
                       runtime_slot *results) {
  size_t bytes = call->result_slots * sizeof *results;
  memset(results, 0, bytes); // A narrow scalar fills only part of its slot.
  worker->constants = &p->registers[call->constants];
  if (!watch(p, call, false, results)) return BETWEEN_DISPATCHES;
  p->sites_before = call->sites_before;
  uint32_t failed = p->kernels[call->kernel](worker, p->slots);
  p->sites_before = 0;
  if (failed) return call->sites_before + failed;
  if (!watch(p, call, true, results + call->result_slots)) return BETWEEN_DISPATCHES;
  memcpy(&p->registers[call->results], results, bytes);
  return 0;
}

static void release(const program *p, workspace *w, runtime_slot *buffer) {
  if (buffer->pointer && workspace_release(w, buffer->pointer) && p->device)
    cuda_forget(p->device, buffer->pointer);
  buffer->pointer = NULL;
}

static bool keep(program *p, runtime_slot *target, const void *buffer) {
  release(p, &p->lasting, target);
  size_t size = workspace_buffer_size(buffer);
  target->pointer = workspace_take(&p->lasting, size);
  if (!target->pointer) return false;
  if (p->device) return cuda_keep(p->device, buffer, target->pointer);
  memcpy(target->pointer, buffer, size);
  return true;
}

static int64_t load(const char *elements, int64_t index, unsigned width) {
  size_t size = 1;
  while (8 * size < width) size *= 2;
  uint64_t bits = 0;
  memcpy(&bits, elements + (size_t)index * size, size);
  return (int64_t)(bits & UINT64_MAX >> (64 - width));
}

// A `runtime_entry`, whose one slot is the program.
static uint32_t interpret(runtime_worker *worker, runtime_slot *self) {
  program *p = self->pointer;
  runtime_slot *r = p->registers;
  const uint32_t *code = table(p->image, p->image->code);
  uint32_t failed = 0;
  for (const uint32_t *at = code; !failed;) {
    image_head head;
    memcpy(&head, at++, sizeof head);
    switch (head.opcode) {
    case IMAGE_END: pass(p, at); return fetch(p, p->slots, at[0]);
    case IMAGE_CALL: {
      const image_call *call = (const image_call *)at;
      const uint32_t *arguments = (const uint32_t *)(call + 1);
      at = pass(p, arguments);
      failed = launch(p, worker, call, p->slots + arguments[0]);
      break;
    }
    case IMAGE_CHECK: {
      uint32_t site = at[0], count = at[1];
      at = pass(p, at + 1);
      failed = fetch(p, p->slots, count);
      if (!failed) failed = kiln_runtime_check(worker, site, p->slots);
      break;
    }
    case IMAGE_ASSERT:
      worker->error_values[0] = r[at[2]].integer;
      worker->error_values[1] = r[at[3]].integer;
      failed = r[at[0]].integer ? 0 : at[1];
      at += 4;
      break;
    case IMAGE_JUMP_IF: at = r[at[0]].integer ? code + at[1] : at + 2; break;
    case IMAGE_JUMP_UNLESS: at = r[at[0]].integer ? at + 2 : code + at[1]; break;
    case IMAGE_RETAIN:
      if (r[at[0]].pointer) workspace_retain(r[at[0]].pointer);
      at += 1;
      break;
    case IMAGE_RELEASE: release(p, &worker->buffers, &r[*at++]); break;
    case IMAGE_KEEP:
      failed = keep(p, &r[at[0]], r[at[1]].pointer) ? 0 : at[2];
      at += 3;
      break;
    case IMAGE_SELECT:
      r[at[0]] = r[r[at[1]].integer ? at[2] : at[3]];
      at += 4;
      break;
    case IMAGE_LOAD:
      failed = fetch(p, &r[at[1]], 1);
      r[at[0]].integer = load(r[at[1]].pointer, r[at[2]].integer, head.result_width);
      at += 3;
      break;
    default:
      r[at[0]].integer =
          (int64_t)image_compute(head, (uint64_t)r[at[1]].integer, (uint64_t)r[at[2]].integer);
      at += 3;
    }
  }
  return failed;
}

// Calling

static bool forward_check(void *user, uint32_t number, const runtime_slot *operands) {
  const program *p = user;
  return p->hooks.checks.run(p->hooks.checks.user, p->sites_before + number, operands);
}

// Without memory the message keeps its braces.
static const char *fill_in(program *p, const char *format, const int64_t values[2]) {
  enum { MOST_DIGITS = 20 };
  free(p->message);
  char *out = p->message = malloc(strlen(format) * MOST_DIGITS + 1);
  if (!out) return format;
  for (const char *at = format; *at; at++) {
    if (at[0] == '{' && (at[1] == '0' || at[1] == '1') && at[2] == '}') {
      out += snprintf(out, MOST_DIGITS + 1, "%" PRId64, values[at[1] - '0']);
      at += 2;
    } else {
      *out++ = *at;
    }
  }
  *out = '\0';
  return p->message;
}

static const char *add_reason(program *p, const char *message, const char *reason) {
  free(p->message);
  if (asprintf(&p->message, "%s: %s", message, reason) < 0) p->message = NULL;
  return p->message ? p->message : reason;
}

static const program_error *describe(program *p, runtime_error error) {
  const char *reason = p->device ? cuda_device_failure(p->device) : "";
  if (error.number == BETWEEN_DISPATCHES) {
    p->error = (program_error){0, 0, "", add_reason(p, "the device failed", reason)};
    return &p->error;
  }
  const image_site *site = (const image_site *)table(p->image, p->image->sites) + error.number - 1;
  const char *message = text(p->image, site->message);
  if (site->has_values)
    message = fill_in(p, message, error.values);
  else if (*reason)
    message = add_reason(p, message, reason);
  p->error = (program_error){error.number, site->line, text(p->image, site->file), message};
  return &p->error;
}

static runtime_error run(program *p) {
  if (p->device && !cuda_begin_call(p->device)) return (runtime_error){BETWEEN_DISPATCHES};
  runtime_check_handler checks = {p->hooks.checks.run ? forward_check : NULL, p};
  runtime_error error = runtime_call(p->rt, interpret, &(runtime_slot){p}, checks);
  if (p->device && !cuda_end_call(p->device) && !error.number) error.number = BETWEEN_DISPATCHES;
  return error;
}

const program_error *program_call(program *p, const program_tensor *arguments,
                                  program_tensor *results, const program_hooks *hooks) {
  program_signature signature = program_signature_of(p->image);
  runtime_slot *next = p->registers + 1;
  for (size_t i = 0; i < signature.argument_count; i++) {
    next++->pointer = arguments[i].data;
    for (size_t j = 0; j < signature.arguments[i].rank; j++)
      next++->integer = arguments[i].shape[j];
  }
  p->hooks = hooks ? *hooks : (program_hooks){0};
  runtime_error error = run(p);
  if (error.number) return describe(p, error);

  next = p->slots;
  for (size_t i = 0; i < signature.result_count; i++) {
    results[i] = (program_tensor){next->pointer, (const int64_t *)(next + 1)};
    next += 1 + signature.results[i].rank;
  }
  return NULL;
}
