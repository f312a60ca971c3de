#include "core/owner/watch/event_file.h"

#include <cerrno>
#include <cstring>

#include "core/base/binary.h"
#include "core/base/clock.h"
#include "core/base/error.h"

namespace lullwork {
namespace {

constexpr std::string_view event_file_suffix = ".lullwork";
constexpr int64_t metrics_at_once = 4096;

// A TFRecord guards its length and its data with a rotated CRC-32C.
uint32_t masked_crc(std::string_view bytes) {
  uint32_t crc = UINT32_MAX;
  for (const char byte : bytes) {
    crc ^= static_cast<uint8_t>(byte);
    for (int bit = 0; bit < 8; ++bit) crc = (crc >> 1) ^ (0x82F63B78 * (crc & 1));
  }
  return std::rotr(~crc, 15) + 0xA282EAD8;
}

std::string tf_record(std::string_view data) {
  std::string record;
  append_number<uint64_t>(record, data.size());
  append_number(record, masked_crc(record));
  record += data;
  append_number(record, masked_crc(data));
  return record;
}

// Writes the fields of a protocol buffer. Each has a number below 16, so that its key is one byte.
class ProtoMessage {
 public:
  ProtoMessage& integer(int field, uint64_t value) { return key(field, 0).varint(value); }
  ProtoMessage& bytes(int field, std::string_view value) {
    key(field, 2).varint(value.size());
    bytes_ += value;
    return *this;
  }
  template <std::floating_point Number>
  ProtoMessage& real(int field, Number value) {
    append_number(key(field, sizeof value == 8 ? 1 : 5).bytes_, value);
    return *this;
  }
  const std::string& encoded() const { return bytes_; }

 private:
  ProtoMessage& key(int field, int wire_type) { return varint((field << 3) | wire_type); }
  ProtoMessage& varint(uint64_t value) {
    for (; value >= 0x80; value >>= 7) bytes_ += static_cast<char>(value | 0x80);
    bytes_ += static_cast<char>(value);
    return *this;
  }

  std::string bytes_;
};

// These are the numbers of the fields in TensorFlow's event.proto and summary.proto.
namespace event_field {
constexpr int wall_time = 1;
constexpr int step = 2;
constexpr int file_version = 3;
constexpr int summary = 5;
constexpr int session_log = 7;
constexpr int session_status = 1;
constexpr int summary_value = 1;
constexpr int tag = 1;
constexpr int simple_value = 2;
}  // namespace event_field

std::string event_record(int64_t time, int64_t step, int field, std::string_view content) {
  return tf_record(ProtoMessage()
                       .real(event_field::wall_time, static_cast<double>(time))
                       .integer(event_field::step, step)
                       .bytes(field, content)
                       .encoded());
}

std::string scalar_record(const RecordedMetric& recorded) {
  const Metric& metric = recorded.metric;
  ProtoMessage value;
  value.bytes(event_field::tag, metric.name).real(event_field::simple_value, static_cast<float>(metric.value));
  return event_record(recorded.unix_time, metric.round, event_field::summary,
                      ProtoMessage().bytes(event_field::summary_value, value.encoded()).encoded());
}

}  // namespace

void EventFile::begin_file() {
  file_ = {};
  make_folder(folder_);
  // A running TensorBoard reads a new file only if its name sorts after the earlier ones.
  int64_t time = unix_time();
  const auto path_at = [&] { return folder_ / formatted("events.out.tfevents.{}{}", time, event_file_suffix); };
  std::vector<Path> earlier;
  for (const auto& entry : std::filesystem::directory_iterator(folder_)) {
    if (entry.path().string().ends_with(event_file_suffix)) earlier.push_back(entry.path());
  }
  while (std::ranges::count(earlier, path_at()) > 0) ++time;
  // Windows does not delete a file that TensorBoard is reading. The start of a session overrides its points then.
  std::error_code in_use;
  for (const Path& file : earlier) std::filesystem::remove(file, in_use);
  constexpr int session_start = 1;
  file_.open(path_at(), std::ios::binary);
  file_ << event_record(time, 0, event_field::file_version, "brain.Event:2")
        << event_record(time, 0, event_field::session_log,
                        ProtoMessage().integer(event_field::session_status, session_start).encoded());
  last_id_ = 0;
}

void EventFile::follow(const Ledger& ledger) {
  const int64_t epoch = ledger.project().epoch();
  if (std::exchange(epoch_, std::nullopt) != epoch) begin_file();
  for (std::vector<RecordedMetric> page; !(page = ledger.metrics().after(last_id_, metrics_at_once)).empty();) {
    for (const RecordedMetric& recorded : page) file_ << scalar_record(recorded);
    last_id_ = page.back().id;
  }
  if (!file_.flush()) fail("Cannot write to {}: {}.", folder_.string(), std::strerror(errno));
  epoch_ = epoch;
}

}  // namespace lullwork
