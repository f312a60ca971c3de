#include "app/cli/manual.h"

#include "core/base/process/this_process.h"

namespace lullwork {

std::string manual_page(const std::string& name) {
  const Path page = Path("docs") / (name + ".md");
  const Path above_programs = sibling_program("lullwork").parent_path().parent_path();
  for (const Path& folder : {above_programs, above_programs.parent_path()}) {
    if (size_or_zero(folder / page) > 0) return (folder / page).string();
  }
  return page.string();
}

}  // namespace lullwork
