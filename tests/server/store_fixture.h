#ifndef REPLAN_TESTS_SERVER_STORE_FIXTURE_H_
#define REPLAN_TESTS_SERVER_STORE_FIXTURE_H_

#include <csignal>
#include <string>
#include <string_view>

#include "tests/server/harness.h"

namespace replan::server_test {

// A server on the store that the parameter names: one of kStores.
class StoreFixture : public ServerTest,
                     public ::testing::WithParamInterface<const char*> {
 protected:
  static bool UsesStore(std::string_view store) { return GetParam() == store; }

  void StartServer() { Start({GetStoreFlag(GetParam()), kLongStoreTimeout}); }
  void StartServer(const Text<v1::CreateMapRequest>& map) {
    StartWith(map, {GetStoreFlag(GetParam()), kLongStoreTimeout});
  }
  // Does nothing on the memory store, which thus shows the live state that the
  // others must reproduce.
  void KillAndRestart() {
    if (UsesStore("Memory")) return;
    server_->Stop(SIGKILL);
    StartServer();
  }

  v1::CreateMapResponse ReplaceMap(v1::CreateMapRequest request) {
    request.set_replace(true);
    return api_->CreateMap(request).value();
  }
  v1::GetSessionResponse GetSession(const std::string& name = "v") {
    return api_->GetSession("name: '" + name + "'").value();
  }
};

}  // namespace replan::server_test

#endif  // REPLAN_TESTS_SERVER_STORE_FIXTURE_H_
