#include "tests/server/replicas.h"

// How replicas on one database see each other's writes.
namespace replan::server_test {
namespace {

class Replicas : public ::testing::Test {
 protected:
  explicit Replicas(const std::vector<std::string>& flags = {})
      : a_(database_.GetUri(), flags), b_(database_.GetUri(), flags) {
    (void)a_.CreateMap(MakeGraphMap(kShortcut)).value();
  }

  static v1::CreateMapResponse Replace(Api& api, const char* edges) {
    v1::CreateMapRequest request = MakeGraphMap(edges);
    request.set_replace(true);
    return api.CreateMap(request).value();
  }

  PostgresProcess database_;
  Node a_;
  Node b_;
};

TEST_F(Replicas, AChangeIsVisibleAndPushedOnAnotherReplica) {
  const auto stream = b_.Navigate();
  EXPECT_THAT(stream->SendAndReceive(FormatNewSession("v")), Costs(2));
  for (int cost = 2; cost < 50; ++cost) {
    const uint64_t revision =
        a_.Change(absl::StrCat("edge: 'S>G' cost: ", cost + 5));
    EXPECT_EQ(b_.Route().map_revision(), revision);
  }
  const uint64_t revision = a_.Change("edge: 'A>G' blocked: true");
  EXPECT_EQ(stream->Next().route().map_revision(), revision);
  EXPECT_EQ(b_.ListChanges("map: 'm'").value().changes_size(), 2);

  const std::string open = "map: 'm' changes { clear: true } if_revision: ";
  EXPECT_THAT(b_.UpdateCosts(absl::StrCat(open, revision)), Succeeds());
  EXPECT_THAT(a_.UpdateCosts(absl::StrCat(open, revision)),
              Fails(Code::kAborted, "if_revision"));
  EXPECT_THAT(a_.Route(), Costs(2));
}

TEST_F(Replicas, ALayerExpiresOnceEvenWithoutItsWriter) {
  Node c(database_.GetUri());
  const auto stream = b_.Navigate();
  stream->SendAndReceive(FormatNewSession("v"));
  const uint64_t revision =
      c.Change("layer: 'x' edge: 'A>G' blocked: true ttl { seconds: 1 }");
  c.process().Stop(SIGKILL);
  EXPECT_THAT(stream->Next(), Costs(5));
  EXPECT_EQ(stream->Next().route().map_revision(), revision + 1);
  EXPECT_TRUE(stream->ExpectNoEvent());
  EXPECT_EQ(a_.Change("edge: 'S>G' cost: 6"), revision + 2);
}

TEST_F(Replicas, ASessionMovesBetweenReplicasWithAllItsState) {
  Replace(a_, "S>A 1, A>B 1, B>G 1, B>C 2, C>G 2, A>G 1, S>G 1, C>D 1, D>G 2");
  const auto first = a_.Navigate();
  first->SendAndReceive(FormatNewSession("v") +
                        R"(sequence: 1 commitment { edges: ["S>A", "A>B"] }
      options { switch_margin: 0.01 } changes { edge: "B>G" blocked: true })");
  first->SendAndReceive("session: 'v' sequence: 2 position { node: 'A' }");

  const auto second = b_.Navigate();
  EXPECT_THAT(
      second->SendAndReceive("session: 'v' sequence: 3").route().nodes(),
      ElementsAre("A", "B", "C", "G"));
  EXPECT_EQ(
      b_.GetSession("name: 'v'").value().session().options().switch_margin(),
      0.01);
  EXPECT_THAT(
      first->SendAndReceive("session: 'v' sequence: 3 goals { node: 'B' }"),
      Fails(Code::kAborted, "another replica"));
  a_.Change("edge: 'C>G' blocked: true");
  EXPECT_THAT(second->Next(), Costs(6));
  EXPECT_TRUE(first->ExpectNoEvent());

  EXPECT_THAT(
      first->SendAndReceive(
          "session: 'v' sequence: 4 position { node: 'C' } commitment {}"),
      Costs(3));
  EXPECT_THAT(b_.GetSession("name: 'v'").value(), Costs(3));
  a_.Change("clear: true");
  EXPECT_THAT(first->Next(), Costs(2));
  EXPECT_TRUE(second->ExpectNoEvent());
}

TEST_F(Replicas, AUnaryCallOnAnotherReplicaKeepsTheStreamAttached) {
  const auto stream = a_.Navigate();
  stream->SendAndReceive(FormatNewSession("v", "S", "A"));
  EXPECT_THAT(b_.Update("session: 'v' goals { node: 'G' }").value(), Costs(2));
  EXPECT_THAT(stream->Next(), Costs(2));
  b_.Change("edge: 'A>G' blocked: true");
  EXPECT_THAT(stream->Next(), Costs(5));

  EXPECT_EQ(b_.ListSessions("map: 'm'").value().sessions(0).goals(0).node(),
            "G");
  EXPECT_THAT(b_.DeleteSession("name: 'v'"), Succeeds());
  EXPECT_THAT(a_.GetSession("name: 'v'"), Fails(Code::kNotFound, "\"v\""));
  EXPECT_THAT(stream->SendAndReceive("session: 'v' position { node: 'A' }"),
              Fails(Code::kNotFound, "to create it"));
}

TEST_F(Replicas, WritersOfOneSessionOnTwoReplicasLoseNoUpdate) {
  constexpr int kCells = 60;
  v1::CreateMapRequest row = MakeGridMap(std::string(kCells, '.'));
  row.set_name("row");
  ASSERT_THAT(a_.CreateMap(row), Succeeds());
  const auto raise = [](Api& api, int first) {
    for (int x = first; x < kCells; x += 2) {
      EXPECT_THAT(
          api.Update(absl::StrFormat("session: 'v' map: 'row' position { cell "
                                     "{} } goals { cell { x: %d } }"
                                     "changes { cells { x: %d } cost: 2 }",
                                     kCells - 1, x)),
          Succeeds());
    }
  };
  std::jthread other([&] { raise(b_, 1); });
  raise(a_, 0);
  other.join();
  EXPECT_THAT(a_.GetSession("name: 'v'").value(), Costs(2 * (kCells - 1)));
  EXPECT_THAT(b_.GetSession("name: 'v'").value(), Costs(2 * (kCells - 1)));
}

TEST_F(Replicas, AMapIsReplacedAndDeletedEverywhere) {
  const auto stream = b_.Navigate();
  stream->SendAndReceive(FormatNewSession("v"));
  b_.Change("edge: 'A>G' blocked: true");
  EXPECT_THAT(stream->Next(), Costs(5));
  EXPECT_THAT(Replace(a_, "S>G 7, A>G 1, S>A 1").notes(), ElementsAre());
  EXPECT_THAT(stream->Next(), Costs(7));
  EXPECT_THAT(Replace(a_, "S>A 1").notes(),
              ElementsAre(HasSubstr("A>G"), HasSubstr("session \"v\"")));
  EXPECT_THAT(stream->Next(), Fails(Code::kFailedPrecondition, "\"G\""));

  const v1::MapInfo info = a_.GetMap("name: 'm'").value().map();
  EXPECT_EQ(info.session_count(), 1);
  EXPECT_THAT(a_.DeleteMap("name: 'm'"),
              Fails(Code::kFailedPrecondition, "1 session"));
  EXPECT_THAT(a_.DeleteMap("name: 'm' force: true"), Succeeds());
  EXPECT_THAT(stream->Next(), Fails(Code::kNotFound, "was deleted"));
  EXPECT_EQ(b_.ListMaps("").value().maps_size(), 0);
  EXPECT_GT(b_.CreateMap(MakeGraphMap(kShortcut)).value().map().revision(),
            info.revision());
  EXPECT_THAT(a_.CreateMap(MakeGraphMap(kShortcut)),
              Fails(Code::kAlreadyExists, ""));
  EXPECT_EQ(a_.ListSessions("").value().sessions_size(), 0);
}

TEST_F(Replicas, APrivateLayerThatExpiredWhileDetachedIsNotListed) {
  ASSERT_THAT(a_.Update(FormatNewSession("v") + R"(changes {
      layer: "seen" edge: "A>G" blocked: true ttl { nanos: 300000000 } })"),
              Succeeds());
  a_.process().Stop(SIGKILL);
  std::this_thread::sleep_for(milliseconds(300));
  EXPECT_THAT(b_.GetSession("name: 'v'").value(), Costs(2));
  ASSERT_THAT(
      b_.Update(
          R"(session: "v" changes { layer: "seen" edge: "S>A" cost: 2 })"),
      Succeeds());
  EXPECT_THAT(Node(database_.GetUri()).GetSession("name: 'v'").value(),
              Costs(3));
}

TEST_F(Replicas, AStreamOutlivesADatabaseThatRefusesWrites) {
  const auto stream = a_.Navigate();
  stream->SendAndReceive(FormatNewSession("v"));
  database_.ExecuteSql(R"(
      CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql
        AS $$ BEGIN RAISE read_only_sql_transaction; END $$;
      CREATE TRIGGER notices BEFORE DELETE ON replan_notices
        EXECUTE FUNCTION refuse())");
  // Each leaves a notice that the first replica cannot delete.
  for (const int cost : {1, 2}) {
    ASSERT_THAT(b_.Update(absl::StrCat("session: 'v' goals { node: '",
                                       cost == 1 ? "A" : "G", "' }")),
                Succeeds());
    EXPECT_THAT(stream->Next(), Costs(cost));
  }
  database_.ExecuteSql(
      R"(CREATE TRIGGER sessions BEFORE INSERT ON replan_sessions
                     EXECUTE FUNCTION refuse())");
  EXPECT_THAT(stream->SendAndReceive("session: 'v' position { node: 'A' }"),
              Fails(Code::kUnavailable, "cannot be written to"));
  b_.Change("edge: 'A>G' blocked: true");
  EXPECT_THAT(stream->Next(), Costs(5));
}

class LimitedReplicas : public Replicas {
 protected:
  LimitedReplicas()
      : Replicas({"--session-idle-seconds=2", "--max-sessions=2"}) {}
};

TEST_F(LimitedReplicas, SessionsAreCountedAndExpireAcrossAll) {
  const auto stream = a_.Navigate();
  stream->SendAndReceive(FormatNewSession("heard"));
  Node c(database_.GetUri());
  ASSERT_THAT(c.Update(FormatNewSession("idle")), Succeeds());
  c.process().Stop(SIGKILL);
  EXPECT_THAT(b_.Update(FormatNewSession("third")),
              Fails(Code::kResourceExhausted, "--max-sessions"));
  EXPECT_TRUE(WaitUntil(
      [&] { return b_.ListSessions("").value().sessions_size() < 2; }));
  EXPECT_THAT(b_.GetSession("name: 'heard'"), Succeeds());
  EXPECT_THAT(b_.Update(FormatNewSession("third")), Succeeds());
}

}  // namespace
}  // namespace replan::server_test
