#include "core/engine/engine.h"

#include "core/engine/jobs/runners.h"
#include "core/engine/model/device_model.h"

namespace lullwork {

JobOutput run_job(const Job& job, const JobContext& context) {
  const Device& device = context.device;
  try {
    JobOutput output;
    device.backend->guarded([&] {
      // The back end's libraries take their memory before the budget is set.
      if (device.is_gpu) verified_backend(device).renew_budget();
      output = std::visit([&](const HasRunner auto& typed) { return run(typed, context); }, job);
    });
    return output;
  } catch (const Fp16Overflow&) {
    if (!device.may_fall_back_to_fp32) throw;
    Device wide = device;
    wide.name += " (in fp32, since this model outgrows fp16)";
    wide.precision = Precision::fp32;
    return run_job(job, {wide, context.read_blob, context.report_progress, context.checkpoint, context.write_part,
                         context.drop_read_pages});
  } catch (const OutOfDeviceMemory& error) {
    fail<ShortOfMemory>("{} has too little free memory for this model. {}", device.name, error.what());
  }
}

}  // namespace lullwork
