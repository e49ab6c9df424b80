#include "tests/server/history_cluster.h"

#include <csignal>
#include <utility>

namespace replan::server_test::history {

Cluster::Cluster(std::string store_flag, int replica_count)
    : store_flag_(std::move(store_flag)), replicas_(replica_count) {
  for (Replica& replica : replicas_) StartReplica(replica);
}

Cluster::~Cluster() {
  for (Replica& replica : replicas_) StopReplica(replica, SIGTERM);
}

void Cluster::ReconnectStream(int replica) {
  replicas_[replica].stream.reset();
  replicas_[replica].stream = api(replica).Navigate();
}

void Cluster::RestartReplica(int replica, int signal) {
  StopReplica(replicas_[replica], signal);
  StartReplica(replicas_[replica]);
}

void Cluster::StartReplica(Replica& replica) const {
  replica.process =
      ServerProcess::Start({store_flag_, kLongStoreTimeout, "--workers=2"})
          .value();
  replica.api = std::make_unique<Api>(replica.process->address());
  replica.stream = replica.api->Navigate();
}

void Cluster::StopReplica(Replica& replica, int signal) {
  if (signal == SIGKILL) replica.process->Stop(SIGKILL);
  // After SIGTERM the server would wait for the connection to close.
  replica.stream.reset();
  replica.api.reset();
  EXPECT_EQ(replica.process->Stop(signal),
            signal == SIGKILL ? 128 + SIGKILL : 0);
}

}  // namespace replan::server_test::history
