// Tests drafts, peers and first downloads with a real server and real volunteers on loopback.
#include "core/crypto/certificate.h"
#include "core/crypto/sha256.h"
#include "core/owner/admin/administration.h"
#include "core/volunteer/pieces/piece_download.h"
#include "core/volunteer/projects/project_client.h"
#include "tests/support/checks.h"
#include "tests/support/network/tampering.h"
#include "tests/support/test_project.h"

using namespace lullwork;

namespace {

// The embedding and the head make the snapshot 17 MB, and an update 1.1 MB.
Overrides large_model(Overrides more = {}) {
  more.insert(more.begin(), {{"model.vocabulary", "32768"}, {"model.width", "64"}, {"server.sample_prompt", "a"}});
  return more;
}

// Counts the bytes of each kind of response that a volunteer gets.
class Observer {
 public:
  VolunteerOptions watch(VolunteerOptions options, const Tamper& tamper = {}) {
    options.edges.adapt_transports = [this, tamper](const TransportFactory& real) {
      return tampered(real, [this, tamper](const TransportRequest& request, TransportResponse& response) {
        if (tamper) tamper(request, response);
        const std::scoped_lock lock(mutex_);
        for (const std::string_view route : {pieces_route, peer_piece_route, std::string_view("/v1/blobs/")}) {
          if (request.url.find(route) == std::string::npos || response.status != 200) continue;
          bytes_[route] += request.download_to ? size_or_zero(*request.download_to) : std::ssize(response.body);
        }
      });
    };
    return options;
  }
  int64_t bytes(std::string_view route) {
    const std::scoped_lock lock(mutex_);
    return bytes_[route];
  }

 private:
  std::mutex mutex_;
  std::map<std::string_view, int64_t> bytes_;
};

// On loopback, the server would otherwise send every piece before a peer has answered.
void slow_server(const TransportRequest& request, TransportResponse& /*response*/) {
  if (request.url.find(pieces_route) != std::string::npos) sleep_for(0.1);
}

// Holds a project in its second round or later, with one volunteer who shares.
struct SharedProject {
  SharedProject() {
    project.serve();
    VolunteerOptions options = project.volunteer("sharer");
    options.edges = pc.edges();
    sharer = std::make_unique<Volunteer>(options);
    sharer->change_preferences([](Preferences& preferences) {
      preferences.share_with_peers = true;
      preferences.share_port = 0;
      preferences.calm_seconds = 0;
    });
    sharer->join(project.invite());
    const auto is_ready = [&] { return project.status().round > 0 && sharer->view().sharing.starts_with("Other vol"); };
    if (!QTest::qWaitFor(is_ready, 60'000)) fail("The sharer says: {}", sharer->view().sharing);
    // From here on, the sharer keeps its seat and its weights, and the weights stay the same.
    Administration(project.folder().path()).pause();
    QTest::qWait(1500);
  }

  // Returns a client that has a seat.
  ProjectClient member(const SigningKey& key) const {
    ProjectClient client(project.invite(), curl_transport);
    client.lease(key, {"cpu", 1000});
    return client;
  }

  TestProject project{1000, large_model({{"server.sharing", "on"}})};
  FakePc pc;
  std::unique_ptr<Volunteer> sharer;
};

TransportResponse ask_peer(const PeerAddress& peer, const std::string& token, const PieceQuery& query) {
  return curl_transport(tls_pin(peer.access.key))
      ->send({.method = "POST",
              .url = peer.origin() + std::string(peer_piece_route),
              .json = encode_piece_query(query),
              .authorization = "Bearer " + token},
             {});
}

}  // namespace

class TestSharing : public QObject {
  Q_OBJECT

  // Downloads the project's first weights as a member would, and returns the seconds that it took.
  static double download_with_peers(const SharedProject& shared, Observer& observer, const Tamper& tamper) {
    const SigningKey key = SigningKey::generate();
    shared.member(key);
    const TransportFactory transports = observer.watch({}, tamper).edges.adapt_transports(curl_transport);
    ProjectClient client(shared.project.invite(), transports);
    const BlobRef update = client.manifest().lines.at(0).chain.at(0).update;
    const BlobFolder folder(shared.project.scratch() / key.public_key().hex());
    Swarm swarm{PieceStore(folder)};
    const Stopwatch watch;
    if (!download_in_pieces(update, folder, swarm, {client, key, transports, true}, [](int64_t) {}) ||
        !folder.is_intact(update.hash))
      fail("The download failed.");
    return watch.seconds();
  }

 private slots:
  void an_update_arrives_as_a_draft_and_the_first_weights_are_drawn() {
    for (const char* bits : {"1", "2"}) {
      TestProject project(4, large_model({{"recipe.delta_bits", bits}, {"recipe.table_rate", "0.01"}}));
      project.serve();
      Observer observer;
      // The result is slow to be confirmed, as on a real connection.
      const Tamper slow_upload = [](const TransportRequest& request, TransportResponse&) {
        if (request.upload_from) sleep_for(1.5);
      };
      QVERIFY(donate(observer.watch(project.volunteer(), slow_upload), project.invite(), {}));
      const int64_t update_bytes =
          ProjectClient(project.invite(), curl_transport).manifest().lines[0].chain[0].update.bytes;
      QCOMPARE(observer.bytes(pieces_route), 3 * update_bytes);
      // Only shards and the token counts came whole.
      QCOMPARE_LT(observer.bytes("/v1/blobs/"), update_bytes / 4);
      QCOMPARE_LT(project.status().curve.back().loss, project.status().curve.front().loss);
    }
  }

  void a_wrong_draft_costs_only_a_download() {
    TestProject project(3, large_model());
    project.serve();
    Observer observer;
    const Tamper other_draft = [](const TransportRequest& request, TransportResponse& response) {
      if (request.upload_from) sleep_for(1.5);
      if (request.url.find(drafts_route) == std::string::npos || response.status != 200) return;
      PieceList list = decode_piece_list(response.body);
      if (list.whole) list.whole = sha256("another update");
      response.body = encode_answer(list);
    };
    QVERIFY(donate(observer.watch(project.volunteer(), other_draft), project.invite(), {}));
    QCOMPARE_GT(observer.bytes(pieces_route), 0);
    QCOMPARE_GT(observer.bytes("/v1/blobs/"), 2'000'000);
  }

  void a_latecomer_fetches_the_weights_before_it_takes_a_unit() {
    TestProject project(1000, large_model());
    project.serve();
    {
      Volunteer first(project.volunteer("first"));
      first.join(project.invite());
      QTRY_VERIFY_WITH_TIMEOUT(project.status().round > 0, 60'000);
    }
    Observer observer;
    std::atomic<int64_t> bytes_at_first_unit = -1;
    const Tamper note_unit = [&](const TransportRequest& request, TransportResponse& response) {
      if (request.url.ends_with("/v1/lease") && response.status == 200 && decode_lease_answer(response.body).unit &&
          bytes_at_first_unit < 0)
        bytes_at_first_unit = observer.bytes("/v1/blobs/");
    };
    Volunteer late(observer.watch(project.volunteer("late"), note_unit));
    late.join(project.invite());
    QTRY_VERIFY_WITH_TIMEOUT(bytes_at_first_unit >= 0, 60'000);
    QCOMPARE_GT(bytes_at_first_unit.load(), 1'000'000);
  }

  void a_peer_carries_most_of_a_download_and_a_bad_one_costs_seconds() {
    const SharedProject shared;
    const int64_t counted_before = shared.sharer->view().bytes_this_month;
    Observer honest;
    download_with_peers(shared, honest, slow_server);
    QCOMPARE_GT(honest.bytes(peer_piece_route), honest.bytes(pieces_route));
    QTRY_COMPARE_GT(shared.sharer->view().bytes_this_month - counted_before, honest.bytes(peer_piece_route));

    Observer lied_to;
    std::atomic<int> bad_pieces = 0;
    download_with_peers(shared, lied_to, [&](const TransportRequest& request, TransportResponse& response) {
      slow_server(request, response);
      if (!request.url.ends_with(peer_piece_route)) return;
      response.body.at(0) ^= 1;
      ++bad_pieces;
    });
    QCOMPARE(bad_pieces.load(), 1);

    // At 10 kbit/s, one piece would take the peer a minute.
    shared.sharer->change_preferences([](Preferences& preferences) { preferences.upload_mbit_per_second = 0.01; });
    Observer kept_waiting;
    QCOMPARE_LT(download_with_peers(shared, kept_waiting, slow_server), 30);
    QCOMPARE(kept_waiting.bytes(peer_piece_route), 0);
  }

  void a_peer_serves_only_members_and_stops_for_a_game() {
    SharedProject shared;
    const SigningKey key = SigningKey::generate();
    QVERIFY(ProjectClient(shared.project.invite(), curl_transport).exchange_peers(key, {}).peers.empty());
    ProjectClient client = shared.member(key);
    const PeerAddress peer = client.exchange_peers(key, {}).peers.at(0);
    const Hash blob = client.manifest().lines.at(0).chain.at(0).update.hash;
    const PieceQuery query{blob, {{0, client.piece_list(blob).pieces.at(0).hash}}};
    QCOMPARE(sha256(ask_peer(peer, peer.access.token, query).body), query.pieces.at(0));
    QCOMPARE(ask_peer(peer, std::string(32, '0'), query).status, 404);
    QCOMPARE(ask_peer(peer, peer.access.token, {blob, {{0, sha256("a guess")}}}).status, 404);

    Administration(shared.project.folder().path()).set_invite_only(true);
    QVERIFY(client.exchange_peers(key, {}).peers.empty());
    VERIFY_FAILS(ProjectClient(shared.project.invite(), curl_transport).piece(blob, 0, 1 << 20), "invite-only");

    shared.pc.change([](PcState& state) { state.games = {{.program = "game"}}; });
    QTRY_VERIFY(error_of([&] { ask_peer(peer, peer.access.token, query); }) != "(no error)");
    QTRY_COMPARE(shared.sharer->view().sharing, "Sharing is paused while training is.");
  }

  void nobody_meets_a_peer_unless_both_sides_have_asked_for_it() {
    for (const bool owner_allows : {false, true}) {
      TestProject project(2, large_model({{"server.sharing", owner_allows ? "on" : "off"}}));
      project.serve();
      std::atomic<int> requests = 0;
      Observer observer;
      Volunteer volunteer(observer.watch(project.volunteer(), [&](const TransportRequest& request, TransportResponse&) {
        requests += request.url.find("/v1/peer") != std::string::npos ? 1 : 0;
      }));
      if (!owner_allows) volunteer.change_preferences([](Preferences& values) { values.share_with_peers = true; });
      volunteer.join(project.invite());
      QTRY_VERIFY_WITH_TIMEOUT(project.status().finished(), 60'000);
      QCOMPARE(requests.load(), 0);
    }
  }

  void a_client_that_does_not_know_the_recipe_is_told_to_update() {
    TestProject project(1, {{"recipe.delta_bits", "1"}});
    project.serve();
    ProjectClient client(project.invite(), curl_transport);
    VERIFY_FAILS(client.lease(SigningKey::generate(), {.device = "cpu", .tokens_per_second = 1000, .job_revision = 1}),
                 "Update Lullwork");
  }
};

QTEST_GUILESS_MAIN(TestSharing)
#include "test_sharing.moc"
