#include "core/owner/host/static_page.h"

#include "core/coordinator/ledger/ledger.h"
#include "core/net/reach.h"
#include "core/owner/host/hosted_project.h"
#include "core/server/site/page.h"

namespace lullwork {
namespace {

std::string link_to_show(const ProjectFolder& project, const ProjectStatus& status,
                         const std::optional<Invite>& given) {
  const KeyChain keys = load_key_chain(project.key_file());
  if (given && given->project_key != keys.name())
    fail("That link is for another project than {}. Serving a project prints its link.", project.path().string());
  if (status.finished()) return "";
  if (given) return given->link();
  const std::optional<std::string> origin = last_served_origin(project.path());
  return origin && reach_of(*origin) != Reach::this_pc && !status.invite_only ? keys.invite_at(*origin).link() : "";
}

}  // namespace

WrittenPage write_static_page(const ProjectFolder& project, const Path& out, const std::optional<Invite>& link) {
  const std::string extension = lower_case(out.extension().string());
  const Path file = extension == ".html" || extension == ".htm" ? out : out / "index.html";
  if (size_or_zero(file) > 0 && read_file(file).find(page_generator_tag) == std::string::npos)
    fail("{} exists, and is no page of Lullwork's. Move it, or choose another place.", file.string());
  PageData data{.status = project.status(),
                .volunteers = Ledger(project.ledger_file()).volunteers().all(),
                .unix_seconds = unix_time(),
                .icon = project.icon()};
  data.link = link_to_show(project, data.status, link);
  make_folder(std::filesystem::absolute(file).parent_path());
  write_file_durably(std::filesystem::absolute(file), render_page(data));
  return {file, data.link};
}

}  // namespace lullwork
