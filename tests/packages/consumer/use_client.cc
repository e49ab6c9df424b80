// Prints the cost of a route along the middle aisle of a server's map "depot".

#include <iostream>

#include "client/client.h"
#include "client/places.h"

namespace {

absl::StatusOr<replan::v1::Route> PlanOn(const char* address) {
  const auto server = replan::client::Client::Open({.address = address});
  if (!server.ok()) return server.status();
  replan::v1::PlanRequest request;
  request.set_map("depot");
  *request.mutable_start() = replan::client::AtCell(2, 8);
  *request.add_goals() = replan::client::AtCell(73, 8);
  return server->Plan(request);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  const auto route = PlanOn(argv[1]);
  if (!route.ok()) {
    std::cerr << route.status() << '\n';
    return 1;
  }
  std::cout << route->cost() << '\n';
}
