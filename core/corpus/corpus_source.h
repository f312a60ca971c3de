// Describes where a corpus comes from, and how a caller follows the work on it.
#pragma once

#include <functional>
#include <optional>
#include <stop_token>
#include <vector>

#include "core/corpus/read_options.h"
#include "core/tokenizer/tokenizer.h"

namespace lullwork {

// With more paths than this, none is weighted or measured by itself.
constexpr size_t max_data_sources = 16;

struct CorpusSource {
  std::vector<Path> data;
  // If this is empty, about a tenth of the data is held out.
  std::vector<Path> held_out;
  Tokenizer tokenizer = Tokenizer::of_bytes();
  // This is the context length in tokens, which a conversation must fit. Zero sets no limit.
  int64_t context = 0;
  ReadOptions read_options = {};
  // These are the shards on which the model has been trained so far. Nothing in them is held out.
  std::vector<Path> trained_shards = {};
  // This is the tokenizer that made those shards. It is set only if the special tokens have been changed since.
  std::optional<Tokenizer> earlier_tokenizer = {};
  // If this is not empty, each path of `data` supplies training rows in proportion to its weight here, and not to its
  // size.
  std::vector<double> weights = {};
};

// Lets a caller follow long work and stop it.
struct ProgressObserver {
  // Receives the fraction of the work that is done, from 0 to 1.
  std::function<void(double done)> progress = [](double) {};
  std::stop_token stop;
};

}  // namespace lullwork
