#ifndef REPLAN_TESTS_SERVER_REPLICAS_H_
#define REPLAN_TESTS_SERVER_REPLICAS_H_

#include <memory>
#include <string>
#include <vector>

#include "tests/server/harness.h"

namespace replan::server_test {

// One server on a shared database, which must end cleanly unless it is killed.
class ReplicaProcess {
 public:
  // On a busy machine the default timeout could expire without a fault.
  ReplicaProcess(const std::string& uri, std::vector<std::string> flags) {
    flags.insert(flags.begin(), {"--store=" + uri, kLongStoreTimeout});
    process_ = ServerProcess::Start(flags).value();
  }
  ~ReplicaProcess() {
    EXPECT_THAT(process_->Stop(), ::testing::AnyOf(0, 128 + SIGKILL));
  }

  ServerProcess& process() { return *process_; }

 private:
  std::unique_ptr<ServerProcess> process_;
};

// With a connection to it, which closes first so that the server need not wait.
class Node : public ReplicaProcess, public Api {
 public:
  explicit Node(const std::string& uri, std::vector<std::string> flags = {})
      : ReplicaProcess(uri, std::move(flags)), Api(process().address()) {}
};

}  // namespace replan::server_test

#endif  // REPLAN_TESTS_SERVER_REPLICAS_H_
