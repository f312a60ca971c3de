#include "core/server/site/site.h"

#define ZLIB_CONST
#include <zlib.h>

#include "core/coordinator/project_status.h"
#include "core/protocol/refusal.h"
#include "core/server/site/metrics.h"
#include "core/server/site/page.h"

namespace lullwork {
namespace {

constexpr double cache_seconds = 2;

std::string gzipped(std::string_view text) {
  constexpr int window_with_gzip_header = 15 + 16;
  z_stream stream{};
  if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, window_with_gzip_header, 8, Z_DEFAULT_STRATEGY) != Z_OK)
    fail("zlib could not start.");
  const std::unique_ptr<z_stream, decltype(&deflateEnd)> owned(&stream, &deflateEnd);
  std::string packed(deflateBound(&stream, static_cast<uLong>(text.size())), '\0');
  stream.next_in = reinterpret_cast<const Bytef*>(text.data());
  stream.avail_in = static_cast<uInt>(text.size());
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = static_cast<uInt>(packed.size());
  if (deflate(&stream, Z_FINISH) != Z_STREAM_END) fail("zlib could not compress the page.");
  packed.resize(stream.total_out);
  return packed;
}

}  // namespace

Site::Site(const ProjectSetup& setup) : setup_(setup), ledger_(setup.ledger) {}

void Site::set_link(const std::string& link) {
  const std::scoped_lock lock(render_mutex_, swap_mutex_);
  link_ = link;
  rendered_.reset();
}

HttpResponse Site::page(bool gzip) {
  const std::shared_ptr<const Rendered> rendered = fresh_rendering();
  HttpResponse response{.body = gzip ? rendered->gzipped_html : rendered->html,
                        .content_type = "text/html; charset=utf-8",
                        .headers = {{"Content-Security-Policy", content_security_policy() + "; frame-ancestors 'none'"},
                                    {"Vary", "Accept-Encoding"}}};
  if (gzip) response.headers.emplace_back("Content-Encoding", "gzip");
  return response;
}

HttpResponse Site::icon() const {
  std::string bytes = icon_bytes();
  if (bytes.empty()) throw Refusal(RefusalCode::not_found, "This project has no icon.");
  return {.body = std::move(bytes), .content_type = "image/png"};
}

HttpResponse Site::metrics(bool for_monitor) {
  const std::shared_ptr<const Rendered> rendered = fresh_rendering();
  return {.body = for_monitor ? rendered->metrics : rendered->public_metrics,
          .content_type = "text/plain; version=0.0.4; charset=utf-8"};
}

std::shared_ptr<const Site::Rendered> Site::last_rendering() {
  const std::scoped_lock lock(swap_mutex_);
  return rendered_;
}

std::shared_ptr<const Site::Rendered> Site::fresh_rendering() {
  std::unique_lock render_lock(render_mutex_, std::try_to_lock);
  if (!render_lock) {
    // Another thread is rendering. Visitors who waited for it would use up the threads that answer volunteers.
    if (std::shared_ptr<const Rendered> last = last_rendering()) return last;
    render_lock.lock();
  }
  if (std::shared_ptr<const Rendered> last = last_rendering(); last && last->age.seconds() < cache_seconds) return last;

  const PageData data{read_status(ledger_, setup_.current_description(), setup_.workload),
                      ledger_.volunteers().all(),
                      link_,
                      true,
                      unix_time(),
                      icon_bytes()};
  const auto rendered = std::make_shared<Rendered>();
  rendered->html = render_page(data);
  rendered->gzipped_html = gzipped(rendered->html);
  rendered->metrics = render_metrics(data.status, data.volunteers);
  rendered->public_metrics = render_metrics(public_part_of(data.status), data.volunteers);
  rendered->age = {};
  const std::scoped_lock lock(swap_mutex_);
  rendered_ = rendered;
  return rendered;
}

}  // namespace lullwork
