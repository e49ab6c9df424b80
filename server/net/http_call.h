#ifndef REPLAN_SERVER_NET_HTTP_CALL_H_
#define REPLAN_SERVER_NET_HTTP_CALL_H_

#include <httplib.h>

#include <memory>
#include <string>

#include "server/net/http_connection.h"

namespace replan::server {

enum HttpStatus {
  kHttpOk = 200,
  kHttpBadRequest = 400,
  kHttpUnauthorized = 401,
  kHttpForbidden = 403,
  kHttpNotFound = 404,
  kHttpMethodNotAllowed = 405,
  kHttpConflict = 409,
  kHttpLengthRequired = 411,
  kHttpPayloadTooLarge = 413,
  kHttpUriTooLong = 414,
  kHttpUnsupportedMediaType = 415,
  kHttpTooManyRequests = 429,
  kHttpInternalError = 500,
  kHttpUnavailable = 503,
};

// A GET, HEAD or POST that has been read in full, and its response.
struct HttpCall {
  void RespondWithText(int status, const std::string& line) const {
    response.status = status;
    response.set_content(line + "\n", "text/plain; charset=utf-8");
  }

  const httplib::Request& request;
  httplib::Response& response;
  const HttpConnection& connection;
  // Use gzip, if the client accepts it.
  bool compress = false;
  // Held until the response has been written. Meanwhile the connection cannot
  // be evicted, so few calls may have a slot.
  std::shared_ptr<void> call_slot;
};

}  // namespace replan::server

#endif  // REPLAN_SERVER_NET_HTTP_CALL_H_
