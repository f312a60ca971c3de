// A ChainMethod is the Method that applies each event with a subclass of ChainReducer.
#pragma once

#include <functional>
#include <memory>

#include "core/methods/chain/reducer.h"

namespace lullwork {

using ReducerFactory =
    std::function<std::unique_ptr<ChainReducer>(const MethodConfig& config, const StoredChain& stored, double now)>;

// The options are copied, and passed to the reducer's constructor after the three arguments of ChainReducer's.
template <class Reducer, class... Options>
ReducerFactory reducer_factory(const Options&... options) {
  return [options...](const MethodConfig& config, const StoredChain& stored, double now) {
    return std::make_unique<Reducer>(config, stored, now, options...);
  };
}

class ChainMethod : public Method {
 public:
  ChainMethod(MethodConfig config, ReducerFactory make_reducer)
      : config_(std::move(config)), make_reducer_(std::move(make_reducer)) {}

  Decision decide(const std::string& state, const Event& event, double now) const override;
  std::vector<Hash> weights_at(const std::string& state, int64_t round) const override;
  StateBlobs blobs_in(const std::string& state) const override;

 protected:
  const MethodConfig& config() const { return config_; }

 private:
  MethodConfig config_;
  ReducerFactory make_reducer_;
};

}  // namespace lullwork
