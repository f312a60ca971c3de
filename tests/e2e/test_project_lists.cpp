// Tests project lists: keeping one with the command line, and what a reader accepts from one.
#include "core/crypto/base64.h"
#include "core/crypto/sha256.h"
#include "core/owner/admin/administration.h"
#include "core/protocol/icon.h"
#include "core/volunteer/discovery/list_fetcher.h"
#include "core/volunteer/discovery/project_fit.h"
#include "core/volunteer/projects/project_client.h"
#include "tests/support/checks.h"
#include "tests/support/network/static_site.h"
#include "tests/support/programs.h"
#include "tests/support/test_project.h"

using namespace lullwork;

namespace {

std::string one_pixel() {
  return from_base64(
      "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg==");
}

ListedProject listed(const std::string& origin) {
  return {{origin, SigningKey::generate().public_key()}, {.name = "Poems", .state = ProjectState::training}};
}

}  // namespace

class TestProjectLists : public QObject {
  Q_OBJECT

 private slots:
  void a_keeper_adds_refreshes_and_removes_projects() {
    TestProject poems(2, {{"name", "Poems"}, {"owner", "The poetry club"}});
    TestProject jokes(2, {{"name", "Jokes"}});
    poems.serve();
    jokes.serve();
    write_file(poems.scratch() / "icon.png", one_pixel());
    run_lullwork({"set", poems.folder().path(), "--icon", poems.scratch() / "icon.png", "--json"}).json();
    const Path file = poems.scratch() / "projects.json";
    const auto keep = [&](Words words) {
      words.insert(words.begin(), {"directory", file, "--key", poems.scratch() / "list.key", "--json"});
      return run_lullwork(words);
    };
    QCOMPARE(keep({"--add", poems.invite().link()}).status, 2);
    const Json made = keep({"--name", "Ours", "--add", poems.invite().link(), "--add", jokes.invite().link()}).json();
    QCOMPARE(made["projects"][0]["status"]["about"]["owner"].get<std::string>(), "The poetry club");
    QCOMPARE(open_project_list(read_file(file)).projects.at(0).icon, one_pixel());

    QVERIFY(donate(poems.volunteer(), poems.invite(), {}));
    jokes.stop_serving();
    const Json refreshed = keep({"--refresh"}).json();
    QCOMPARE(refreshed["projects"][0]["status"]["state"].get<std::string>(), "finished");
    QCOMPARE(refreshed["projects"][0]["status"]["sample"].get<std::string>(), "");
    QCOMPARE(refreshed["projects"][1]["online"].get<bool>(), false);
    const std::string before = read_file(file);
    VERIFY_CONTAINS(keep({"--remove", "Poems", "--add", jokes.invite().link()}).err, "Cannot reach");
    SigningKey::generate().save(poems.scratch() / "other.key");
    VERIFY_CONTAINS(run_lullwork({"directory", file, "--key", poems.scratch() / "other.key", "--refresh"}).err,
                    "another key");
    QCOMPARE(read_file(file), before);
    QCOMPARE(keep({"--remove", "Jokes"}).json()["projects"].size(), 1);

    StaticSite site;
    const std::string address =
        site.put("/list.json", {.body = read_file(file)}) + "#key=" + made["key"].get<std::string>();
    VERIFY_CONTAINS(run_lullwork({"directory", address}).out, "Poems: finished");
  }

  void an_invite_only_project_is_listed_only_with_a_working_invite() {
    TestProject project(2);
    project.serve();
    Administration owner(project.folder().path());
    const NewInvite invite = owner.create_invite({.uses = 50});
    const auto add = [&](const std::string& link) {
      return run_lullwork({"directory", project.scratch() / "list.json", "--key", project.scratch() / "key", "--name",
                           "x", "--add", link})
          .err;
    };
    VERIFY_CONTAINS(add(project.invite().link()), "only invited people");
    VERIFY_CONTAINS(add(invite.invite.link()), "Everybody who reads the list can use the invite");
    owner.revoke_invite(owner.invites().back().id);
    VERIFY_CONTAINS(add(invite.invite.link()), "revoked");
  }

  void a_reader_refuses_a_forged_foreign_or_older_list_and_keeps_the_last_good_one() {
    const ScratchFolder folder;
    const SigningKey keeper = SigningKey::generate();
    StaticSite site;
    const auto fetch = [&](const std::string& body, const PublicKey& key = {}) {
      return fetch_and_keep_list({site.put("/l", {.body = body}), key}, folder.path(), {}, {});
    };
    const std::string good = sign(keeper, {"Good", 10});
    QCOMPARE(fetch(good).name, "Good");
    std::string forged = good;
    forged.replace(forged.find("Good"), 4, "Evil");
    VERIFY_FAILS(fetch(forged), "altered or forged");
    VERIFY_FAILS(fetch("<html>"), "not a valid project list");
    VERIFY_FAILS(fetch(sign(keeper, {"Old", 9})), "older");
    VERIFY_FAILS(fetch(std::string(max_project_list_bytes + 1, ' ')), "more than");
    const SigningKey other = SigningKey::generate();
    VERIFY_FAILS(fetch(sign(other, {"Other", 11})), "Somebody else");
    QCOMPARE(kept_list({site.put("/l", {})}, folder.path()).value_or(ProjectList()).name, "Good");
    QCOMPARE(fetch(sign(other, {"Other", 1}), other.public_key()).name, "Other");
    VERIFY_FAILS(parse_list_address("http://lists.example/l"), "needs its key");
    VERIFY_FAILS(parse_list_address("file:///l"), "not the address");
    QCOMPARE(parse_list_address("https://lists.example/l%23key=" + keeper.public_key().hex()).key, keeper.public_key());
  }

  void a_public_list_cannot_point_to_a_private_address() {
    ProjectList list{"Mixed"};
    for (const char* host : {"poems.example", "127.0.0.1", "192.168.1.1", "[::1]", "printer.local", "0x7f000001"})
      list.projects.push_back(listed(formatted("https://{}:7355", host)));
    list.projects.push_back(listed("https://huge-icon.example"));
    list.projects.back().icon = one_pixel().replace(16, 1, 1, '\x01');
    const ScratchFolder folder;
    const auto read_as_from = [&](const std::string& url) {
      write_file(folder.path() / (sha256(url).hex() + ".json"), sign(SigningKey::generate(), list));
      return kept_list({url}, folder.path()).value_or(ProjectList());
    };
    QCOMPARE(read_as_from("https://192.168.1.2/l").projects.at(1).invite.origin, "https://192.168.1.1:7355");
    const ProjectList read = read_as_from("https://lists.example/l");
    QCOMPARE(read.left_out, 6);
    QCOMPARE(read.projects.at(0).invite.origin, "https://poems.example:7355");
    QCOMPARE(read.projects.at(0).invite.least_reach, Reach::anybody);

    // A public name may lead to a private address, so the address is judged again at each connection.
    TestProject project(2);
    project.serve();
    Invite invite = project.invite();
    invite.least_reach = Reach::anybody;
    Volunteer(project.volunteer()).join(invite, false);
    const Volunteer restarted(project.volunteer());
    QTRY_VERIFY(restarted.view().projects.at(0).unreachable.find("private address") != std::string::npos);
  }

  void the_choice_goes_to_the_fitting_project_with_the_fewest_volunteers() {
    ProjectList list;
    for (const int64_t volunteers : {9, 5, 0, 1, 2, 3}) {
      list.projects.push_back(listed("https://poems.example"));
      list.projects.back().status.volunteers = volunteers;
    }
    list.projects[2].status.costs.gpu_memory_bytes = 20'000'000'000;
    list.projects[3].online = false;
    list.projects[4].status.state = ProjectState::finished;
    const DeviceView gpu{{"cuda:0", "GeForce", Gpu{.uuid = "GPU-a", .memory_bytes = 8'000'000'000}}, true};
    VolunteerView view{.devices = {gpu, {{"cpu", "CPU"}}},
                       .free_disk_bytes = INT64_MAX / 2,
                       .lists = {{"", std::make_shared<const ProjectList>(list)}}};
    QCOMPARE(choose_project_to_help(view, {})->status.volunteers, 3);
    QCOMPARE(choose_project_to_help(view, {list.projects[5].invite.project_key})->status.volunteers, 5);
    VERIFY_CONTAINS(fit_of(list.projects[2].status, view).sentence, "needs 20");
    view.devices[0].enabled = false;
    QCOMPARE(fit_of(list.projects[0].status, view).kind, ProjectFit::Kind::needs_cpu);
    QCOMPARE(choose_project_to_help(view, {}), nullptr);
  }

  void an_icon_is_a_small_png_and_the_page_shows_it_with_the_news() {
    TestProject project(2, {{"news", "<b>Half way</b>"}, {"community_url", "https://chat.example/poems"}});
    project.serve();
    const Path file = project.scratch() / "icon.png";
    const auto set_icon = [&](const std::string& bytes) {
      write_file(file, bytes);
      return run_lullwork({"set", project.folder().path(), "--icon", file}).err;
    };
    VERIFY_CONTAINS(set_icon("GIF89a"), "must be a PNG");
    VERIFY_CONTAINS(set_icon(one_pixel() + std::string(max_icon_bytes, 'x')), "at most");
    VERIFY_CONTAINS(run_lullwork({"set", project.folder().path(), "community_url=javascript:alert(1)"}).err,
                    "https://");
    QCOMPARE(set_icon(one_pixel()), "");
    QCOMPARE(Volunteer(project.volunteer()).preview(project.invite()).icon, one_pixel());
    run_lullwork({"page", project.folder().path(), project.scratch() / "page.html", "--json"}).json();
    const std::string page = read_file(project.scratch() / "page.html");
    for (const std::string& part : {to_base64(one_pixel()), {"&#60;b&#62;Half way"}, {"https://chat.example/poems"}})
      VERIFY_CONTAINS(page, part);
  }

  void a_download_keeps_to_the_limit_and_a_stop_ends_its_wait() {
    StaticSite site;
    const std::string url = site.put("/file", {.body = std::string(532'000, 'x')});
    NetworkAccess network;
    WebClient client({.wait_after_download = [&](int64_t bytes, int64_t received, const std::stop_token& stop) {
      network.wait_after_download(bytes, received, stop);
    }});
    network.configure({.download_bytes_per_second = 1'000'000});
    const Stopwatch elapsed;
    QCOMPARE(client.get({url}, {}).body.size(), 532'000);
    QCOMPARE_GT(elapsed.seconds(), 0.4);

    TestProject project(2, {{"model.width", "64"}});
    project.serve();
    network.configure({.download_bytes_per_second = 1});
    const std::stop_source stop;
    ProjectClient slow(project.invite(), network.transports(), stop.get_token());
    const BlobRef weights = slow.manifest().lines.at(0).head;
    const std::jthread stopper([&] { sleep_for(0.5) && stop.request_stop(); });
    QVERIFY_THROWS_EXCEPTION(Stopped, slow.download(weights, BlobFolder(project.scratch() / "blobs"), {}));
  }
};

QTEST_GUILESS_MAIN(TestProjectLists)
#include "test_project_lists.moc"
