#include "server/net/access.h"

#include <cstdlib>
#include <fstream>
#include <sstream>

#include "tests/server/harness.h"

namespace replan::server_test {
namespace {

constexpr const char* kReader = "reader-0123456789";
constexpr const char* kDriver = "driver-0123456789";
constexpr const char* kAdmin = "admin-01234567890";

class Guards : public ServerTest {
 protected:
  void WriteFile(const std::string& name, const std::string& text) const {
    std::ofstream(directory_ / "new") << text;
    std::filesystem::rename(directory_ / "new", directory_ / name);
  }
  std::string ReadFile(const std::string& name) const {
    std::ostringstream text;
    text << std::ifstream(directory_ / name).rdbuf();
    return text.str();
  }
  // NAME.crt and NAME.key, self-signed, for 127.0.0.1.
  void MakeCertificate(const std::string& name) const {
    const std::string command = absl::StrFormat(
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes "
        "-subj /CN=%s -addext subjectAltName=IP:127.0.0.1 -days 1 "
        "-keyout '%s.key' -out '%s.crt' 2>/dev/null",
        name, directory_ / name, directory_ / name);
    ASSERT_EQ(std::system(command.c_str()), 0);
  }
  std::vector<std::string> MakeTlsFlags(const std::string& certificate,
                                        const std::string& key) const {
    return {"--tls-cert=" + directory_ / certificate,
            "--tls-key=" + directory_ / key};
  }
  // Whether a client that trusts one certificate, and may present another,
  // connects.
  bool CanConnect(const std::string& trusted,
                  const std::string& own = "") const {
    grpc::SslCredentialsOptions options{ReadFile(trusted + ".crt")};
    if (!own.empty()) {
      options.pem_private_key = ReadFile(own + ".key");
      options.pem_cert_chain = ReadFile(own + ".crt");
    }
    return Api(server_->address(), "", grpc::SslCredentials(options))
        .ListMaps("")
        .ok();
  }
};

TEST_F(Guards, TokensGrantPermissions) {
  WriteFile("tokens",
            absl::StrCat("# Rights\r\nread ", kReader, "\r\n\r\nDrive\t",
                         kDriver, " # the backend\nadmin ", kAdmin));
  Start({"--token-file=" + directory_ / "tokens", "--log-level=info"});
  Api reader(server_->address(), kReader);
  Api driver(server_->address(), kDriver);
  Api admin(server_->address(), kAdmin);

  EXPECT_TRUE(api_->IsServing());
  EXPECT_THAT(api_->ListMaps(""), Fails(Code::kUnauthenticated, "Bearer"));
  EXPECT_THAT(api_->Navigate()->End(), Fails(Code::kUnauthenticated, "Bearer"));
  EXPECT_THAT(Api(server_->address(), "reader-0123456780").ListMaps(""),
              Fails(Code::kUnauthenticated, "not valid"));

  const auto needs_admin = Fails(Code::kPermissionDenied, "admin");
  EXPECT_THAT(driver.CreateMap(MakeGraphMap(kShortcut)), needs_admin);
  EXPECT_THAT(admin.CreateMap(MakeGraphMap(kShortcut)), Succeeds());
  EXPECT_THAT(driver.DeleteMap("name: 'm'"), needs_admin);

  const auto needs_drive = Fails(Code::kPermissionDenied, "drive");
  EXPECT_THAT(reader.UpdateCosts("map: 'm'"), needs_drive);
  EXPECT_THAT(reader.Update(FormatNewSession("v")), needs_drive);
  EXPECT_THAT(reader.DeleteSession("name: 'v'"), needs_drive);
  EXPECT_THAT(reader.Navigate()->End(), needs_drive);
  EXPECT_THAT(driver.Navigate()->SendAndReceive(FormatNewSession("v")),
              Costs(2));
  driver.Change(R"(edge: "A>G" blocked: true)");
  EXPECT_THAT(reader.Route(), Costs(5));
  EXPECT_THAT(reader.GetMap("name: 'm'"), Succeeds());
  EXPECT_THAT(reader.ListChanges("map: 'm'"), Succeeds());
  EXPECT_THAT(reader.GetSession("name: 'v'"), Succeeds());
  EXPECT_THAT(reader.ListSessions(""), Succeeds());
  EXPECT_THAT(
      reader.CostMatrix("map: 'm' starts { node: 'S' } goals { node: 'G' }"),
      Succeeds());
  const auto stream_plan = [](Api& api) {
    const auto context = api.MakeClientContext();
    return api.planner().StreamPlan(context.get(), {})->Finish();
  };
  EXPECT_THAT(stream_plan(*api_), Fails(Code::kUnauthenticated, "Bearer"));
  EXPECT_THAT(stream_plan(reader), Fails(Code::kInvalidArgument, "map"));
  EXPECT_THAT(server_->log(), ::testing::Not(HasSubstr("0123456789")));
}

TEST_F(Guards, TokensReloadAndARevokedStreamEnds) {
  WriteFile("tokens", absl::StrCat("admin ", kAdmin));
  Start({"--token-file=" + directory_ / "tokens"});
  Api old_admin(server_->address(), kAdmin);
  const auto stream = old_admin.Navigate();
  EXPECT_THAT(stream->SendAndReceive("session: 'v'"),
              Fails(Code::kNotFound, ""));

  WriteFile("tokens", absl::StrCat(kDriver, " drive"));
  EXPECT_TRUE(WaitUntil(
      [&] { return server_->log().find("line 1") != std::string::npos; }));
  EXPECT_THAT(server_->log(), ::testing::Not(HasSubstr(kDriver)));
  EXPECT_THAT(old_admin.ListMaps(""), Succeeds());

  WriteFile("tokens", absl::StrCat("drive ", kDriver));
  EXPECT_THAT(stream->End(), Fails(Code::kUnauthenticated, "not valid"));
  EXPECT_THAT(Api(server_->address(), kDriver).ListMaps(""), Succeeds());
}

TEST_F(Guards, TlsReloadsItsCertificate) {
  MakeCertificate("first");
  MakeCertificate("second");
  EXPECT_THAT(ServerProcess::Start(MakeTlsFlags("first.crt", "second.key")),
              Fails(Code::kUnavailable, "--tls-key"));
  EXPECT_THAT(ServerProcess::Start(MakeTlsFlags("none.crt", "first.key")),
              Fails(Code::kUnavailable, "No such file"));
  Start(MakeTlsFlags("first.crt", "first.key"));
  EXPECT_TRUE(CanConnect("first"));
  EXPECT_THAT(api_->ListMaps(""), Fails(Code::kUnavailable, ""));
  WriteFile("first.crt", ReadFile("second.crt"));
  WriteFile("first.key", ReadFile("second.key"));
  EXPECT_TRUE(WaitUntil([&] { return CanConnect("second"); }));
}

TEST_F(Guards, MutualTlsAcceptsOnlyKnownClients) {
  for (const char* name : {"server", "client", "stranger"})
    MakeCertificate(name);
  std::vector<std::string> flags = MakeTlsFlags("server.crt", "server.key");
  flags.push_back("--tls-client-ca=" + directory_ / "client.crt");
  Start(flags);
  EXPECT_TRUE(CanConnect("server", "client"));
  EXPECT_FALSE(CanConnect("server", "stranger"));
  EXPECT_FALSE(CanConnect("server"));
  WriteFile("client.crt", ReadFile("stranger.crt"));
  EXPECT_TRUE(WaitUntil([&] { return CanConnect("server", "stranger"); }));
}

TEST_F(Guards, TheHealthPortAnswersProbesAndNothingElse) {
  MakeCertificate("server");
  std::vector<std::string> flags = MakeTlsFlags("server.crt", "server.key");
  flags.insert(flags.end(), {"--health=127.0.0.1:0", "--log-level=info"});
  Start(flags);
  std::string address;
  std::istringstream(
      server_->log().substr(server_->log().find("health=") + 7)) >>
      address;
  Api probe(address);
  EXPECT_TRUE(probe.IsServing());
  EXPECT_TRUE(probe.IsServing("liveness"));
  EXPECT_THAT(probe.ListMaps(""), Fails(Code::kUnimplemented, ""));
  EXPECT_THAT(ServerProcess::Start({"--health=" + address}),
              Fails(Code::kUnavailable, "another --health"));
}

// Validates settings only; nothing here opens a port.
TEST(Exposure, BeyondLoopbackNeedsAuthenticationAndTls) {
  using server::CheckExposure;
  for (const char* local :
       {"127.0.0.1:1", "127.9.9.9:1", "[::1]:1", "localhost:1"}) {
    EXPECT_THAT(CheckExposure({.listen = local}), Succeeds());
  }
  for (const char* open : {"0.0.0.0:1", "[::]:1", "127.0.0.1.invalid:1"}) {
    EXPECT_THAT(
        CheckExposure({.listen = open, .tls_cert = "c", .tls_key = "k"}),
        Fails(Code::kInvalidArgument, "without authentication"));
    EXPECT_THAT(CheckExposure({.listen = open, .token_file = "t"}),
                Fails(Code::kInvalidArgument, "without TLS"));
    EXPECT_THAT(CheckExposure({.listen = open,
                               .tls_cert = "c",
                               .tls_key = "k",
                               .token_file = "t"}),
                Succeeds());
    EXPECT_THAT(CheckExposure({.listen = open,
                               .tls_cert = "c",
                               .tls_key = "k",
                               .tls_client_ca = "a"}),
                Succeeds());
    EXPECT_THAT(CheckExposure({.listen = open, .behind_proxy = true}),
                Succeeds());
  }
  for (const char* bad : {"50051", ":50051", "::1:1", "localhost:65536"}) {
    EXPECT_THAT(CheckExposure({.listen = bad}),
                Fails(Code::kInvalidArgument, "HOST:PORT"));
  }
  EXPECT_THAT(CheckExposure({.tls_client_ca = "a"}),
              Fails(Code::kInvalidArgument, "--tls-cert"));
}

TEST_F(Guards, TheServerAppliesTheChecksAtStartUp) {
  EXPECT_THAT(ServerProcess::Start({"--tls-client-ca=a"}),
              Fails(Code::kUnavailable, "needs --tls-cert"));
  WriteFile("tokens", "admin short");
  EXPECT_THAT(ServerProcess::Start({"--token-file=" + directory_ / "tokens"}),
              Fails(Code::kUnavailable, "16 characters"));
}

}  // namespace
}  // namespace replan::server_test
