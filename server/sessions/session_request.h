#ifndef REPLAN_SERVER_SESSIONS_SESSION_REQUEST_H_
#define REPLAN_SERVER_SESSIONS_SESSION_REQUEST_H_

#include <cstdint>
#include <string>

#include "core/model/trip.h"
#include "server/sessions/session_subscribers.h"

namespace replan::server {

// A request to a session, which handles its requests in order.
struct SessionRequest {
  enum class Kind : uint8_t {
    kUpdate,
    kRead,
    kDelete,
    // A private layer or the session may have expired, another replica may have
    // changed the session, or its map may have capacity for its vehicle kind.
    kTimer,
  };

  Kind kind = Kind::kUpdate;
  Requester requester;
  // Of an update.
  std::string map;
  Trip trip;
};

}  // namespace replan::server

#endif  // REPLAN_SERVER_SESSIONS_SESSION_REQUEST_H_
