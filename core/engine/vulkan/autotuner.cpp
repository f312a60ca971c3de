#include "core/engine/vulkan/autotuner.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "core/base/clock.h"
#include "core/base/files/durable_files.h"
#include "core/base/json.h"
#include "core/base/version.h"

namespace lullwork::vulkan {
namespace {

// A benchmark grows until it takes this long, which on a real card makes it as large as a real model's work.
constexpr double min_benchmark_seconds = 0.01;
constexpr int64_t max_benchmark_size = 16;
constexpr int tuning_file_version = 1;

DeviceTensor zero_tensor(Gpu& gpu, const Shape& shape, ElementType type) {
  DeviceTensor tensor = gpu.allocate(shape, type);
  gpu.run({"combine", Gpu::elementwise_grid(tensor.count()), {{}, {}}, {tensor}, {tensor.count(), 0.0, 0.0}});
  return tensor;
}

DeviceTensor index_tensor(Gpu& gpu, int64_t count, const std::function<int64_t(int64_t)>& value_at) {
  std::vector<int32_t> values(count);
  for (int64_t i = 0; i < count; ++i) values[i] = static_cast<int32_t>(value_at(i));
  DeviceTensor tensor = gpu.allocate({count}, ElementType::i32);
  gpu.queue().upload(region_of(tensor),
                     {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(int32_t)});
  return tensor;
}

std::string type_name(ElementType type) {
  if (type == ElementType::f32) return "fp32";
  return type == ElementType::f16 ? "fp16" : "bf16";
}

}  // namespace

Autotuner::Autotuner(Gpu& gpu, const Path& folder) : gpu_(gpu) {
  if (folder.empty()) return;
  const PhysicalDevice& device = gpu.physical();
  file_ = folder / formatted("{}-{:08x}-{}-{}.json", device.card.uuid, device.driver_version, device.subgroup_size,
                             this_version());
  try {
    const Json json = parse_json_object(read_file(file_), "tuning file");
    require_version("tuning file", integer_field(json, "version"), tuning_file_version);
    for (const auto& [name, seconds] : object_field(json, "seconds", 4096).items())
      seconds_[name] = as_number(seconds, name, 0, 1);
  } catch (const Error&) {
    // A file that is absent or damaged costs only the time to tune again.
    seconds_.clear();
  }
}

void Autotuner::save() const {
  if (file_.empty()) return;
  try {
    make_folder(file_.parent_path());
    write_file_durably(file_, to_text({{"version", tuning_file_version}, {"seconds", seconds_}}, 1));
  } catch (const Error&) {
    // A folder that cannot be written to costs only the time to tune again.
    return;
  }
}

double Autotuner::seconds_for(const std::function<void()>& action) {
  // The first run is not timed, because it compiles the shader and raises the card's clocks.
  double best = HUGE_VAL;
  for (int run = 0; run < 4; ++run) {
    gpu_.queue().wait_until_idle();
    const Stopwatch watch;
    action();
    gpu_.queue().wait_until_idle();
    if (run > 0) best = std::min(best, watch.seconds());
  }
  return best;
}

template <class Tiles>
std::optional<TunedTiles<Tiles>> Autotuner::fastest(const std::string& purpose, const std::vector<Tiles>& candidates,
                                                    const Benchmark<Tiles>& benchmark) {
  std::optional<TunedTiles<Tiles>> best;
  int64_t size = 0;
  for (const Tiles& tiles : candidates) {
    const std::string key = formatted("{}: {}", purpose, tiles.name());
    try {
      // The first candidate to be timed settles the size for the rest.
      const bool grows = size == 0;
      for (bool is_timed = seconds_.contains(key); !is_timed;) {
        if (grows) size = std::max<int64_t>(1, 2 * size);
        const auto prepared = benchmark(size);
        const double seconds = seconds_for([&] { prepared.first(tiles); });
        is_timed = !grows || seconds >= min_benchmark_seconds || size == max_benchmark_size;
        if (is_timed) seconds_[key] = seconds / prepared.second;
      }
    } catch (const ShaderCompileError&) {
      continue;
    }
    if (!best || seconds_.at(key) < best->seconds) best = {tiles, seconds_.at(key)};
  }
  if (size > 0) save();
  return best;
}

std::optional<TunedTiles<MatmulTiles>> Autotuner::matmul(ElementType type, bool cooperative) {
  // The benchmark is a linear layer's forward pass and the gradient of its weight.
  const Benchmark<MatmulTiles> benchmark = [&](int64_t size) {
    const int64_t tokens = 256 * size;
    const int64_t width = std::min<int64_t>(128 * size, 1024);
    const DeviceTensor input = zero_tensor(gpu_, {tokens, width}, type);
    const DeviceTensor output = zero_tensor(gpu_, {tokens, width}, type);
    const DeviceTensor matrix = zero_tensor(gpu_, {width, width}, type);
    const DeviceTensor gradient = zero_tensor(gpu_, {width, width}, ElementType::f32);
    const auto run = [=, this](const MatmulTiles& tiles) {
      multiply(gpu_, {.result = output, .left = {input}, .right = {matrix, true}}, tiles);
      multiply(gpu_, {.result = gradient, .left = {output, true}, .right = {input}, .addend = gradient}, tiles);
    };
    return std::pair(run, 4 * static_cast<double>(tokens * width * width));
  };
  return fastest("products in " + type_name(type), matmul_candidates(gpu_.physical(), cooperative), benchmark);
}

std::optional<TunedTiles<AttentionTiles>> Autotuner::attention(ElementType type, bool cooperative, int64_t head_width) {
  const Benchmark<AttentionTiles> benchmark = [&](int64_t size) {
    const int64_t context = std::min<int64_t>(128 * size, 1024);
    const int64_t tokens = context * ceil_div(size, 4);
    const int64_t heads = std::min<int64_t>(2 * size, 16);
    const DeviceTensor any = zero_tensor(gpu_, {tokens, heads, head_width}, type);
    const auto documents = std::make_shared<const Documents>(
        Documents{.positions = index_tensor(gpu_, tokens, [&](int64_t i) { return i % context; }),
                  .ends = index_tensor(gpu_, tokens, [&](int64_t i) { return ((i / context) + 1) * context; }),
                  .longest = context});
    const auto run = [=, this](const AttentionTiles& tiles) {
      const Attention inputs{any, any, any, documents};
      attend_backward(gpu_, inputs, attend(gpu_, inputs, tiles), any, tiles);
    };
    return std::pair(run, 10 * static_cast<double>(tokens * context * heads * head_width));
  };
  return fastest(formatted("attention of width {} in {}", head_width, type_name(type)),
                 attention_candidates(gpu_.physical(), cooperative, head_width), benchmark);
}

}  // namespace lullwork::vulkan
