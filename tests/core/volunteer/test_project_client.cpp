// These tests run a ProjectClient against transports that play the server.
#include "core/volunteer/projects/project_client.h"
#include "tests/support/checks.h"

using namespace lullwork;

class TestProjectClient : public QObject {
  Q_OBJECT

 private slots:
  void no_request_carries_more_than_32_megabytes() {
    // A model with deltas this large would take long to make, so the server is played.
    class Server : public Transport {
     public:
      explicit Server(std::vector<int64_t>& ends) : ends_(ends) {}
      TransportResponse send(const TransportRequest& request, const std::stop_token& /*stop*/) override {
        if (request.upload_from && request.offset == ends_.back()) ends_.push_back(request.upload_end);
        return {200, encode_answer(
                         ResultAnswer{.uploads = {{"delta", "/v1/uploads/a"}}, .received = {{"delta", ends_.back()}}})};
      }

     private:
      std::vector<int64_t>& ends_;
    };
    const ScratchFolder scratch;
    const BlobFolder cache(scratch.path() / "cache");
    const Path file = cache.incoming_folder() / "delta";
    write_file(file, "");
    std::filesystem::resize_file(file, 70'000'000);
    const BlobRef delta = describe_file(file);
    cache.adopt(file, delta);
    const SigningKey key = SigningKey::generate();
    std::vector<int64_t> ends = {0};
    ProjectClient client({"https://project.test", key.public_key()},
                         [&](const std::string&) { return std::make_unique<Server>(ends); });
    VERIFY_FAILS(client.deliver(key, sign(key, key.public_key(), Result{1, {{"delta", delta}}}), cache, {}),
                 "lost the upload");
    QCOMPARE(ends, (std::vector<int64_t>{0, 32'000'000, 64'000'000, 70'000'000}));
  }

  void only_a_missing_response_makes_the_project_unreachable() {
    class Server : public Transport {
     public:
      TransportResponse send(const TransportRequest& request, const std::stop_token& /*stop*/) override {
        if (request.url.ends_with("/v1/status")) throw NetworkError("The line dropped.");
        return {503, "Busy."};
      }
    };
    ProjectClient client({"https://project.test", SigningKey::generate().public_key()},
                         [](const std::string&) { return std::make_unique<Server>(); });
    QVERIFY_THROWS_EXCEPTION(ProjectUnreachable, client.status());
    VERIFY_FAILS(client.status(), "The line dropped.");
    try {
      client.manifest();
      QFAIL("Status 503 was taken for a manifest.");
    } catch (const NetworkError& error) {
      QVERIFY(dynamic_cast<const ProjectUnreachable*>(&error) == nullptr);
    }
  }
};

QTEST_GUILESS_MAIN(TestProjectClient)
#include "test_project_client.moc"
