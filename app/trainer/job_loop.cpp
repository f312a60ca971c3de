#include "app/trainer/job_loop.h"

#include <atomic>
#include <condition_variable>
#include <cstdlib>
#include <deque>
#include <iostream>
#include <mutex>
#include <set>
#include <thread>

#include "core/base/clock.h"
#include "core/base/error.h"
#include "core/base/files/mapped_file.h"
#include "core/base/process/this_process.h"
#include "core/engine/engine.h"
#include "core/tensors/not_finite.h"

namespace lullwork {
namespace {

void send(const TrainerEvent& event) { std::cout << encode_event(event) << '\n' << std::flush; }

// Reads standard input on a thread of its own, so that the trainer exits with its parent even in the middle of a job.
class RequestReader {
 public:
  explicit RequestReader(double pace) : pace_(pace), reader_([this] { read_until_end(); }) {}

  double pace() const { return pace_; }

  std::string next() {
    std::unique_lock lock(mutex_);
    arrived_.wait(lock, [&] { return !lines_.empty(); });
    std::string line = std::move(lines_.front());
    lines_.pop_front();
    return line;
  }

 private:
  [[noreturn]] void read_until_end() {
    std::cin.tie(nullptr);
    for (std::string line; std::getline(std::cin, line);) {
      if (const std::optional<double> pace = decode_pace(line)) {
        pace_ = *pace;
        continue;
      }
      const std::scoped_lock lock(mutex_);
      lines_.push_back(line);
      arrived_.notify_one();
    }
    std::_Exit(0);
  }

  std::atomic<double> pace_;
  std::mutex mutex_;
  std::condition_variable arrived_;
  std::deque<std::string> lines_;
  std::thread reader_;
};

TrainerDone run_request(const TrainerRequest& request, const Device& device, const RequestReader& requests) {
  std::map<Hash, MappedFile> mapped;
  const auto read_blob = [&](const Hash& hash) {
    if (!request.files.contains(hash)) fail("The request gives no file for the blob {}.", hash);
    return mapped.try_emplace(hash, request.files.at(hash)).first->second.bytes();
  };
  // The stopwatch starts with the first report of progress, because loading the weights does not keep the device busy.
  std::optional<Stopwatch> since_last_rest;
  const auto report_progress = [&](int64_t done, int64_t total) {
    const double pace = requests.pace();
    if (pace < 1) device.backend->wait_until_idle();
    send(TrainerProgress{done, total});
    if (since_last_rest && pace < 1) sleep_for(since_last_rest->seconds() * ((1 / pace) - 1));
    since_last_rest.emplace();
  };
  std::mutex written_mutex;
  std::set<std::string> written;
  const auto write_part = [&](const std::string& name, int64_t offset, std::string_view bytes) {
    std::unique_lock lock(written_mutex);
    if (written.insert(name).second) write_file(request.output_folder / name, "");
    lock.unlock();
    write_into_file(request.output_folder / name, offset, bytes);
  };
  const auto drop_read_pages = [&] {
    for (const auto& [hash, file] : mapped) file.drop_pages();
  };
  const auto report_token = [](uint32_t id) { send(TrainerToken{id}); };
  JobOutput output = run_job(
      request.job, {device, read_blob, report_progress, request.checkpoint, write_part, drop_read_pages, report_token});
  for (const auto& [name, bytes] : output.blobs) write_part(name, 0, bytes);
  return {{written.begin(), written.end()}, std::move(output.scores), std::move(output.ids)};
}

}  // namespace

void serve_jobs(const Device& device, double pace, const TrainerReady& ready) {
  send(ready);
  RequestReader requests(pace);
  while (true) {
    try {
      send(run_request(decode_request(requests.next()), device, requests));
    } catch (const std::exception&) {
      report_current_exception();
    }
    give_back_free_memory();
  }
}

void report_current_exception() {
  using Cause = TrainerFailed::Cause;
  try {
    throw;
  } catch (const NotFinite& error) {
    send(TrainerFailed{error.what(), Cause::diverged});
  } catch (const ShortOfMemory& error) {
    send(TrainerFailed{error.what(), Cause::short_of_memory});
  } catch (const OutOfDeviceMemory& error) {
    send(TrainerFailed{error.what(), Cause::short_of_memory});
  } catch (const DeviceReset& error) {
    send(TrainerFailed{error.what(), Cause::device_lost});
  } catch (const std::bad_alloc&) {
    send(TrainerFailed{"This PC has too little free memory for the job."});
  } catch (const std::exception& error) {
    send(TrainerFailed{error.what()});
  }
}

}  // namespace lullwork
