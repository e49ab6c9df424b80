#ifndef REPLAN_SERVER_NET_GRPC_SERVICES_H_
#define REPLAN_SERVER_NET_GRPC_SERVICES_H_

#include <memory>
#include <vector>

#include "server/net/admission_controller.h"
#include "server/service.h"

namespace grpc {
class Service;
}  // namespace grpc

namespace replan::server {

// MapService and PlannerService, with each method's permission and limits.
std::vector<std::unique_ptr<grpc::Service>> MakeGrpcServices(
    Service& service, AdmissionController& admission_controller);

}  // namespace replan::server

#endif  // REPLAN_SERVER_NET_GRPC_SERVICES_H_
