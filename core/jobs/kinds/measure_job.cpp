#include "core/jobs/kinds/measure_job.h"

#include <nlohmann/json.hpp>

#include "core/jobs/job_json.h"

namespace lullwork {

Json MeasureJob::to_json() const {
  Json json = partition_to_json(partition);
  json.update({{"shape", shape_to_json(shape)}, {"seconds", seconds}});
  if (generates) json["generates"] = true;
  return json;
}

MeasureJob MeasureJob::from_json(const Json& json) {
  MeasureJob job{.shape = shape_from_json(object_field(json, "shape")),
                 .seconds = number_field(json, "seconds", 0, 60)};
  job.partition = partition_fields(json, job.shape);
  job.generates = flag_field(json, "generates");
  return job;
}

}  // namespace lullwork
