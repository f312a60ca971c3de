#include "core/owner/admin/volunteers_csv.h"

#include "core/base/error.h"
#include "core/base/files/durable_files.h"
#include "core/base/text/spreadsheet_cell.h"
#include "core/base/text/text.h"

namespace lullwork {
namespace {
constexpr int64_t max_replaced_bytes = 1 << 30;
}  // namespace

void write_volunteers_csv(const std::vector<VolunteerRecord>& volunteers, const Path& file) {
  // Without the byte order mark, Excel misreads names that are not ASCII.
  std::string text = "\xEF\xBB\xBFkey,name,team,units,earned_tokens,pending_tokens,invite,standing,name_hidden\r\n";
  if (size_or_zero(file) > 0 &&
      (size_or_zero(file) > max_replaced_bytes || !read_file(file).starts_with(text.substr(0, text.find(",units")))))
    fail("{} exists, and is not an earlier list of volunteers. Name another file.", file.string());
  for (const VolunteerRecord& volunteer : volunteers) {
    text += formatted(
        "{},{},{},{},{},{},{},{},{}\r\n", spreadsheet_cell(volunteer.key.hex()), spreadsheet_cell(volunteer.name),
        spreadsheet_cell(volunteer.team), volunteer.units, volunteer.earned_tokens, volunteer.pending_tokens,
        volunteer.invite ? std::to_string(*volunteer.invite) : "", volunteer.standing, volunteer.name_hidden);
  }
  write_file_durably(file, text);
}

}  // namespace lullwork
