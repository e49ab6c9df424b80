#ifndef REPLAN_TESTS_SERVER_HISTORY_CLUSTER_H_
#define REPLAN_TESTS_SERVER_HISTORY_CLUSTER_H_

#include <memory>
#include <string>
#include <vector>

#include "tests/server/harness.h"

namespace replan::server_test::history {

// The server processes on one store, each with a connection and a stream.
class Cluster {
 public:
  Cluster(std::string store_flag, int replica_count);
  ~Cluster();

  int replica_count() const { return static_cast<int>(replicas_.size()); }
  Api& api(int replica) { return *replicas_[replica].api; }
  Stream& stream(int replica) { return *replicas_[replica].stream; }

  bool IsDurable() const { return store_flag_ != "--store=memory"; }
  // Whether SIGKILL may lose updates that have only a position.
  bool DefersPositionWrites() const {
    return store_flag_.starts_with("--store=sqlite");
  }

  void ReconnectStream(int replica);
  // Stops the process with `signal`, and starts another on the same store.
  void RestartReplica(int replica, int signal);

 private:
  struct Replica {
    std::unique_ptr<ServerProcess> process;
    std::unique_ptr<Api> api;
    std::unique_ptr<Stream> stream;
  };

  void StartReplica(Replica& replica) const;
  static void StopReplica(Replica& replica, int signal);

  const std::string store_flag_;
  std::vector<Replica> replicas_;
};

}  // namespace replan::server_test::history

#endif  // REPLAN_TESTS_SERVER_HISTORY_CLUSTER_H_
