// These tests run the set-up of ./run on a PC with no package manager. A loopback server plays micromamba's releases.
#include <QStandardPaths>
#include <QTcpServer>
#include <QTcpSocket>

#include "core/base/text/text.h"
#include "core/crypto/sha256.h"
#include "tests/support/checks.h"
#include "tests/support/programs.h"

using namespace lullwork;

namespace {

// This fake micromamba records its arguments in the environment that it is asked to create.
constexpr std::string_view stand_in = "#!/bin/bash\nmkdir -p \"$3\" && echo \"$@\" > \"$3/arguments\"\n";

struct FreshPc {
  FreshPc() {
    make_folder(tools);
    for (const char* tool :
         {"curl", "wget", "cut", "dirname", "mkdir", "mv", "rm", "chmod", "sha256sum", "uname", "flock", "touch"}) {
      const Path found = QStandardPaths::findExecutable(tool).toStdString();
      if (!found.empty()) std::filesystem::create_symlink(found, tools / tool);
    }
    releases.listen(QHostAddress::LocalHost);
    QObject::connect(&releases, &QTcpServer::newConnection, &releases, [this] {
      QTcpSocket* const client = releases.nextPendingConnection();
      client->waitForReadyRead();
      client->readAll();
      ++downloads;
      client->write(formatted("HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n{}", served.size(), served).c_str());
      client->disconnectFromHost();
    });
  }

  void install(const char* name, std::string_view script) const {
    write_file(tools / name, script);
    std::filesystem::permissions(tools / name, std::filesystem::perms::owner_all);
  }
  Finished run(const std::string& function) const {
    return Running("/bin/bash", {"-euc", "source scripts/environment.sh; " + function},
                   {{"PATH", tools},
                    {"BASH_ENV", ""},
                    {"XDG_CACHE_HOME", cache},
                    {"no_proxy", "127.0.0.1"},
                    {"LULLWORK_MICROMAMBA_URL", formatted("http://127.0.0.1:{}/micromamba", releases.serverPort())},
                    {"LULLWORK_MICROMAMBA_SHA256", sha256(stand_in).hex()}})
        .finish();
  }

  ScratchFolder scratch;
  Path tools = scratch.path() / "tools";
  Path cache = scratch.path() / "my cache";
  QTcpServer releases;
  std::string served{stand_in};
  int downloads = 0;
};

Path cpu_environment(const FreshPc& pc) {
  return pc.cache / "lullwork/env" / ("cpu-" + sha256_of_file("installers/environment-cpu.yml").hex().substr(0, 12));
}

}  // namespace

class TestSetup : public QObject {
  Q_OBJECT

 private slots:
  void it_fetches_micromamba_once_and_keys_the_environment_by_its_file() {
    const FreshPc pc;
    const Finished first = pc.run("ensure_environment cpu");
    QCOMPARE(first.out, cpu_environment(pc).string() + "\n");
    VERIFY_CONTAINS(first.err, "Setting up the cpu environment");
    VERIFY_CONTAINS(read_file(cpu_environment(pc) / "arguments"), "environment-cpu.yml");
    QCOMPARE(pc.run("ensure_environment cpu").err, "");
    QCOMPARE(pc.run("ensure_environment lint").status, 0);
    QCOMPARE(pc.downloads, 1);
  }

  void a_download_with_the_wrong_checksum_is_never_run() {
    FreshPc pc;
    pc.served += "# altered\n";
    const Finished finished = pc.run("ensure_environment cpu");
    QCOMPARE(finished.status, 1);
    VERIFY_CONTAINS(finished.err, "does not have the checksum");
    for (const auto& entry : std::filesystem::recursive_directory_iterator(pc.cache)) QVERIFY(entry.is_directory());
  }

  void it_prefers_an_installed_conda_and_retries_a_failed_set_up() {
    const FreshPc pc;
    pc.install("conda", "#!/bin/bash\nmkdir -p \"$4/half\"; exit 1\n");
    VERIFY_CONTAINS(pc.run("ensure_environment cpu").err, "Could not set up");
    pc.install("conda", "#!/bin/bash\n[[ $1$2 == envcreate ]] && mkdir \"$4\"\n");
    QCOMPARE(pc.run("ensure_environment cpu").status, 0);
    QCOMPARE(pc.downloads, 0);
  }

  void the_flavour_follows_the_driver() {
    const FreshPc pc;
    const auto choice = [&](const std::string& report) {
      if (!report.empty()) pc.install("nvidia-smi", "#!/bin/bash\necho '" + report + "'\n");
      const Finished finished = pc.run("detect_flavour");
      return finished.out + finished.err;
    };
    VERIFY_CONTAINS(choice(""), "cpu\nUsing the CPU flavour: no NVIDIA driver");
    VERIFY_CONTAINS(choice("NVIDIA-SMI has failed"), "cpu\nUsing the CPU flavour: no NVIDIA driver");
    VERIFY_CONTAINS(choice("550.54, 8.9, RTX 4070"), "cpu\nUsing the CPU flavour: the NVIDIA driver is 550.54");
    VERIFY_CONTAINS(choice("580.65, 6.1, GTX 1060"), "cpu\nUsing the CPU flavour: the GTX 1060 is older");
    VERIFY_CONTAINS(choice("580.65, 6.1, GTX 1060\n580.65, 12.0, RTX 5070"),
                    "cuda\nUsing the CUDA flavour: found the RTX 5070");
  }

  void the_two_flavours_pin_the_same_libraries() {
    const auto shared_part = [](const char* file) {
      const std::string text = read_file(file);
      return text.substr(text.find("# Window"));
    };
    QCOMPARE(shared_part("installers/environment-cuda.yml"), shared_part("installers/environment-cpu.yml"));
  }
};

QTEST_GUILESS_MAIN(TestSetup)
#include "test_setup.moc"
