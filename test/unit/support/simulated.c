// simulated.c: see simulated.h. LLVM's parser declares the intrinsics that a text calls.
#include "test/unit/support/simulated.h"

#include "core/support/strbuf.h"
#include "test/unit/support/main.h"

#include <llvm-c/BitWriter.h>
#include <llvm-c/Core.h>
#include <llvm-c/IRReader.h>

const cuda_driver *simulated_begin(void) {
  const cuda_driver *driver = cuda_simulator();
  cuda_handle context;
  ck_assert_int_eq(driver->retain_context(&context, 0), CUDA_OK);
  ck_assert_int_eq(driver->push_context(context), CUDA_OK);
  return driver;
}

void simulated_end(void) {
  cuda_handle context;
  ck_assert_int_eq(cuda_simulator()->pop_context(&context), CUDA_OK);
  ck_assert_int_eq(cuda_simulator()->release_context(0), CUDA_OK);
}

const char *simulated_error(int code) {
  const char *text = "";
  if (code) cuda_simulator()->error_text(code, &text);
  return text;
}

int simulated_load(const char *text, cuda_handle *module) {
  LLVMContextRef context = LLVMContextCreate();
  LLVMMemoryBufferRef source = LLVMCreateMemoryBufferWithMemoryRangeCopy(text, strlen(text), "k");
  LLVMModuleRef parsed;
  char *message;
  if (LLVMParseIRInContext2(context, source, &parsed, &message)) ck_abort_msg("%s", message);
  LLVMSetTarget(parsed, "nvptx64-nvidia-cuda");
  LLVMMemoryBufferRef bitcode = LLVMWriteBitcodeToMemoryBuffer(parsed);
  uint64_t size = LLVMGetBufferSize(bitcode);
  strbuf image = {0};
  strbuf_append(&image, &size, sizeof size);
  strbuf_append(&image, LLVMGetBufferStart(bitcode), size);
  int code = cuda_simulator()->load_module(module, image.data + sizeof size);
  strbuf_destroy(&image);
  LLVMDisposeMemoryBuffer(bitcode);
  LLVMDisposeModule(parsed);
  LLVMDisposeMemoryBuffer(source);
  LLVMContextDispose(context);
  return code;
}

static void write_module(simulated_kernel k, strbuf *text) {
  strbuf_printf(text,
                "@shared = external addrspace(3) global [0 x i8], align 128\n%s\n"
                "define ptx_kernel void @k(ptr %%out, ptr readonly %%in) {\nentry:\n"
                "%%t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()\n"
                "%%b = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()\n"
                "%%s = getelementptr i8, ptr addrspace(3) @shared, i32 0\n",
                k.globals ? k.globals : "");
  for (const char *c = k.body; *c; c++) {
    if (strncmp(c, "BAR", 3) == 0) {
      strbuf_puts(text, "call void @llvm.nvvm.barrier.cta.sync.all(i32 0)");
      c += 2;
    } else if (*c == '$') {
      strbuf_puts(text, "@llvm.nvvm.");
    } else {
      strbuf_putc(text, *c);
    }
  }
  strbuf_puts(text, "\nret void\n}\n");
}

static void keep_counts(void *user, const sim_launch_counts *counts) {
  sim_launch_counts *kept = user;
  *kept = *counts;
  kept->kernel = NULL;
  kept->accesses.count = 0;
}

static void launch(const cuda_driver *driver, cuda_handle module, simulated_kernel k,
                   simulated_run *run) {
  cuda_handle function;
  cuda_address out, in;
  ck_assert_int_eq(driver->get_function(&function, module, "k"), CUDA_OK);
  ck_assert_int_eq(driver->allocate(&out, sizeof run->out), CUDA_OK);
  ck_assert_int_eq(driver->allocate(&in, sizeof run->out), CUDA_OK);
  for (uint32_t i = 0; i < SIMULATED_WORDS; i++) run->out[i] = k.in ? k.in[i] : i;
  ck_assert_int_eq(driver->upload(in, run->out, sizeof run->out, NULL), CUDA_OK);
  cuda_simulator_observe(keep_counts, &run->counts);
  run->code =
      driver->launch(function, k.blocks ? k.blocks : 1, 1, 1, k.threads ? k.threads : 32, 1, 1,
                     k.shared_bytes ? k.shared_bytes : 4096, NULL, (void *[]){&out, &in}, NULL);
  cuda_simulator_observe(NULL, NULL);
  ck_assert_int_eq(driver->download(run->out, out, sizeof run->out, NULL), CUDA_OK);
}

const simulated_run *simulate(simulated_kernel k) {
  static simulated_run run;
  const cuda_driver *driver = simulated_begin();
  strbuf text = {0};
  write_module(k, &text);
  cuda_handle module;
  run = (simulated_run){simulated_load(strbuf_text(&text), &module)};
  strbuf_destroy(&text);
  if (!run.code) launch(driver, module, k, &run);
  run.error = simulated_error(run.code);
  simulated_end();
  return &run;
}
