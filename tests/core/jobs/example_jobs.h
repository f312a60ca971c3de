// Provides an example of every kind of job, beside the JSON that is stored and sent for it.
#pragma once

#include "core/jobs/job.h"

namespace lullwork {

struct ExampleJob {
  Job job;
  // In this text, a string such as "#a" stands for example_hash('a'). The strings "SHAPE", "MODEL", "ROWS" and
  // "OPTIMISER" stand for the parts that the examples share.
  std::string json;
  // Each character is the digit of an example_hash() that the job reads, in ascending order.
  std::string inputs;
  bool is_for_volunteers = false;
};

Hash example_hash(char digit);
ModelRef example_model();
Rows example_rows();
std::vector<ExampleJob> example_jobs();

// Replaces the placeholders in an example's JSON.
Json expand_example(std::string json);

}  // namespace lullwork
