#include "core/server/site/site.h"

#define ZLIB_CONST
#include <zlib.h>

#include "core/server/site/metrics.h"
#include "core/server/site/page.h"

namespace lullwork {
namespace {

constexpr double fresh_seconds = 2;

std::string gzipped(std::string_view text) {
  constexpr int window_with_gzip_header = 15 + 16;
  z_stream stream{};
  if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, window_with_gzip_header, 8, Z_DEFAULT_STRATEGY) != Z_OK)
    fail("zlib could not start.");
  const std::unique_ptr<z_stream, decltype(&deflateEnd)> owned(&stream, &deflateEnd);
  std::string packed(deflateBound(&stream, text.size()), '\0');
  stream.next_in = reinterpret_cast<const Bytef*>(text.data());
  stream.avail_in = static_cast<uInt>(text.size());
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = static_cast<uInt>(packed.size());
  if (deflate(&stream, Z_FINISH) != Z_STREAM_END) fail("zlib could not compress the page.");
  packed.resize(stream.total_out);
  return packed;
}

}  // namespace

Site::Site(const ProjectSetup& setup)
    : description_(setup.description), workload_(setup.workload), ledger_(setup.ledger) {}

void Site::set_link(const std::string& link) {
  const std::scoped_lock lock(making_, swapping_);
  link_ = link;
  edition_.reset();
}

HttpResponse Site::page(bool gzip) {
  const std::shared_ptr<const Edition> edition = current_edition();
  HttpResponse response{.body = gzip ? edition->gzipped_html : edition->html,
                        .content_type = "text/html; charset=utf-8",
                        .headers = {{"Content-Security-Policy", page_policy() + "; frame-ancestors 'none'"},
                                    {"Vary", "Accept-Encoding"}}};
  if (gzip) response.headers.emplace_back("Content-Encoding", "gzip");
  return response;
}

HttpResponse Site::metrics(bool for_monitor) {
  const std::shared_ptr<const Edition> edition = current_edition();
  return {.body = for_monitor ? edition->metrics : edition->public_metrics,
          .content_type = "text/plain; version=0.0.4; charset=utf-8"};
}

std::shared_ptr<const Site::Edition> Site::last_edition() {
  const std::scoped_lock lock(swapping_);
  return edition_;
}

std::shared_ptr<const Site::Edition> Site::current_edition() {
  std::unique_lock making(making_, std::try_to_lock);
  if (!making) {
    // Visitors who waited for the new one would use up the threads that answer volunteers.
    if (std::shared_ptr<const Edition> last = last_edition()) return last;
    making.lock();
  }
  if (std::shared_ptr<const Edition> last = last_edition(); last && last->age.seconds() < fresh_seconds) return last;

  const PageFacts facts{ledger_.status(description_, workload_), ledger_.people(), link_, true, unix_time()};
  const auto edition = std::make_shared<Edition>();
  edition->html = render_page(facts);
  edition->gzipped_html = gzipped(edition->html);
  edition->metrics = render_metrics(facts.status, facts.people);
  edition->public_metrics = render_metrics(public_part_of(facts.status), facts.people);
  edition->age = {};
  const std::scoped_lock lock(swapping_);
  edition_ = edition;
  return edition;
}

}  // namespace lullwork
