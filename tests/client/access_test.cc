#include <cstdlib>

#include "absl/strings/str_format.h"
#include "client/client.h"
#include "client/navigator.h"
#include "tests/client/harness.h"

namespace replan::client_test {
namespace {

constexpr char kAdminToken[] = "admin-0123456789abcdef0123456789";
constexpr char kReadToken[] = "read-0123456789abcdef01234567890";

class Credentials : public CliTestFixture {
 protected:
  // Writes NAME.pem and NAME.key: self-signed, for the host NAME.
  void MakeCertificate(const std::string& name) const {
    const std::string command = absl::StrFormat(
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes "
        "-days 1 -subj /CN=%1$s -addext subjectAltName=DNS:%1$s "
        "-out '%2$s.pem' -keyout '%2$s.key' 2>/dev/null",
        name, GetPath(name));
    ASSERT_EQ(std::system(command.c_str()), 0);
  }

  std::string MakeTokenFlag() const {
    return "--token-file=" +
           WriteFile("tokens", absl::StrFormat("admin %s\nread %s\n",
                                               kAdminToken, kReadToken));
  }

  int GetExitCode(const StringList& arguments,
                  const StringList& environment) const {
    return LaunchCli(arguments, environment)->Wait().exit_code;
  }
};

TEST_F(Credentials, ATokenComesFromAFlagAFileOrTheEnvironment) {
  StartServer({MakeTokenFlag()});
  const std::string reader = std::string("REPLAN_TOKEN=") + kReadToken;
  EXPECT_EQ(GetExitCode({"map", "list"}, {}), 5);
  EXPECT_EQ(GetExitCode({"map", "list"}, {reader}), 0);
  EXPECT_EQ(GetExitCode({"map", "create", "a", kWarehouse}, {reader}), 5);
  EXPECT_EQ(
      GetExitCode({"map", "create", "a", kWarehouse, "--token", kAdminToken},
                  {reader}),
      0);
  const std::string file = WriteFile("mine", std::string(kAdminToken) + "\r\n");
  EXPECT_EQ(GetExitCode({"map", "delete", "a", "--token-file", file}, {}), 0);
}

TEST_F(Credentials, ANavigatorDoesNotRetryARejectedToken) {
  StartServer({MakeTokenFlag()});
  const auto navigator =
      client::Navigator::Open({.address = address_, .token = "stale"}).value();
  EXPECT_TRUE(
      absl::IsUnauthenticated(navigator->Next(absl::Minutes(1)).status()));
}

TEST_F(Credentials, MutualTlsChecksBothEnds) {
  for (const char* name : {"server", "client", "stranger"})
    MakeCertificate(name);
  StartServer({"--tls-cert=" + GetPath("server.pem"),
               "--tls-key=" + GetPath("server.key"),
               "--tls-client-ca=" + GetPath("client.pem")});
  const StringList trusting = {"REPLAN_CA_FILE=" + GetPath("server.pem"),
                               "REPLAN_SERVER_NAME=server"};
  const auto as = [&](const std::string& name, StringList words) {
    words.insert(words.end(), {"--cert-file", GetPath(name + ".pem"),
                               "--key-file", GetPath(name + ".key")});
    return GetExitCode(words, trusting);
  };
  EXPECT_EQ(as("client", {"map", "list"}), 0);
  EXPECT_EQ(as("client", {"simulate", kWarehouse, "--duration", "100ms"}), 0);
  EXPECT_EQ(as("stranger", {"map", "list"}), 4);
  EXPECT_EQ(GetExitCode({"map", "list"}, trusting), 4);
  EXPECT_EQ(as("client", {"map", "list", "--server-name", "other"}), 4);
  EXPECT_EQ(as("client", {"map", "list", "--ca-file", GetPath("stranger.pem")}),
            4);
}

// Open only checks the settings; nothing here connects.
TEST_F(Credentials, UnsafeOrBrokenSettingsAreRefusedOnOpening) {
  const auto cause = [](const client::Connection& connection) {
    return std::string(client::Client::Open(connection).status().message());
  };
  using testing::HasSubstr;
  for (const char* address : {"fleet.invalid:1", "127.0.0.1.invalid:1"}) {
    EXPECT_THAT(cause({.address = address, .token = "t"}),
                HasSubstr("unencrypted"));
  }
  EXPECT_THAT(cause({.address = address_, .token = "two\nlines"}),
              HasSubstr("one word"));
  EXPECT_THAT(cause({.address = address_, .ca_file = GetPath("absent.pem")}),
              HasSubstr("absent.pem"));
  EXPECT_THAT(
      cause({.address = address_, .ca_file = WriteFile("junk", "junk")}),
      HasSubstr("no PEM"));
  EXPECT_THAT(cause({.address = address_, .key_file = GetPath("junk")}),
              HasSubstr("both"));
}

}  // namespace
}  // namespace replan::client_test
