// Adds data to a project, whether it is new, training or finished. The project keeps its link, weights and credit.
#pragma once

#include "core/corpus/corpus_report.h"
#include "core/owner/create/data_paths.h"
#include "core/protocol/messages/admin_values.h"

namespace lullwork {

struct NewData {
  std::vector<Path> data;
  std::vector<Path> held_out;
  ReadOptions read_options = {};
  // From now on, this share of the rows is from the new data. The default spreads its passes over the rest of the run.
  std::optional<double> share = {};
  // The target grows by this many tokens. The default is enough for the passes over the new data.
  std::optional<int64_t> tokens = {};
};

struct AddedData {
  CorpusReport report;
  std::vector<std::string> pinned_addresses;
  int64_t training_tokens = 0;
  int64_t held_out_tokens = 0;
  double share = 0;
  // The rest of the run reads the new data this many times.
  double passes = 0;
  ProjectControls controls = {};
};

// If the call is interrupted, the project is unchanged, or the next call completes the addition.
AddedData add_data(const Path& project, const NewData& request, const CreationMonitor& monitor = {});

}  // namespace lullwork
