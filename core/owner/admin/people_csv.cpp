#include "core/owner/admin/people_csv.h"

#include "core/base/files/durable_files.h"
#include "core/base/error.h"
#include "core/base/text/text.h"
#include "core/base/text/spreadsheet_cell.h"

namespace lullwork {
namespace {
constexpr int64_t max_replaced_bytes = 1 << 30;
}

void write_people_csv(const std::vector<Person>& people, const Path& file) {
  // Without the byte order mark, Excel misreads other scripts.
  std::string text = "\xEF\xBB\xBFkey,name,team,units,earned_tokens,pending_tokens,invite,standing,name_hidden\r\n";
  if (size_or_zero(file) > 0 &&
      (size_or_zero(file) > max_replaced_bytes || !read_file(file).starts_with(text.substr(0, text.find(",units")))))
    fail("{} exists, and is not an earlier list of volunteers. Name another file.", file.string());
  for (const Person& person : people) {
    text += formatted("{},{},{},{},{},{},{},{},{}\r\n", spreadsheet_cell(person.key), spreadsheet_cell(person.name),
                      spreadsheet_cell(person.team), person.units, person.earned_tokens, person.pending_tokens,
                      person.invite ? std::to_string(*person.invite) : "", person.standing, person.name_hidden);
  }
  write_file_durably(file, text);
}

}  // namespace lullwork
