// open.c: the device that runs a target's code in this process: a GPU, or the simulator.
#include "backends/cuda/cuda.h"
#include "backends/cuda/sim/simulator.h"

const cuda_driver *cuda_driver_for(const target_info *target, cuda_message *why) {
  return target->simulated ? cuda_simulator() : cuda_load_driver(why);
}

static kiln_status refuse(diag_engine *diag, const cuda_message *why) {
  diag_report(diag, DIAG_ERROR, NULL, "%s", why->text);
  diag_note(diag, NULL,
            "--target=cuda-sim runs the same code in a simulator, and 'kiln compile' makes a "
            "library for a machine that has the GPU");
  return KILN_REFUSED;
}

kiln_status cuda_check_device(diag_engine *diag, const target_info *target) {
  if (target->kind != TARGET_CUDA) return KILN_OK;
  cuda_message why;
  int number;
  const cuda_driver *driver = cuda_driver_for(target, &why);
  if (driver && cuda_find_device(driver, target->arch, &number, &why)) return KILN_OK;
  return refuse(diag, &why);
}

kiln_status cuda_open(diag_engine *diag, const target_info *target, cuda_device **out) {
  cuda_message why;
  const cuda_driver *driver = cuda_driver_for(target, &why);
  *out = driver ? cuda_device_open(driver, target->arch, &why) : NULL;
  return *out ? KILN_OK : refuse(diag, &why);
}
