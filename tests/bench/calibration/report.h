// The report compares the results of several devices for the same units, as twins and a referee would.
#pragma once

#include "core/base/json.h"
#include "core/jobs/comparison.h"

namespace lullwork {

// These are the results of one device in one precision.
struct DeviceResults {
  std::string device;
  std::string precision;
  // There is one fingerprint for each unit that the device had time for, starting with the first unit.
  std::vector<Fingerprint> deltas;
  // The remark says why the device stopped early or how it fell back. It is often empty.
  std::string remark;
  // False if the device trained on the wrong rows, so that an audit should not pass its results.
  bool honest = true;

  std::string name() const { return device + "/" + precision + (honest ? "" : " on other rows"); }
};

// The first device is the referee. Its second replay is that of the same device in the other precision, if there is
// one. The report has each result against that of every honest device before it.
Json calibration_report(const std::vector<TrainJob>& units, const std::vector<DeviceResults>& devices);

// Shows the comparisons with the referee, and the remarks.
std::string calibration_table(const Json& report);

}  // namespace lullwork
