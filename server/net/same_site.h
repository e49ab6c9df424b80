#ifndef REPLAN_SERVER_NET_SAME_SITE_H_
#define REPLAN_SERVER_NET_SAME_SITE_H_

#include "absl/status/status.h"
#include "server/config.h"
#include "server/net/http_call.h"

// Rejects cross-site requests. A browser lets other sites reach loopback, and
// attaches its client certificate to their requests.
namespace replan::server {

// Checks the form of --http-hosts.
absl::Status CheckHostNames(const Config& config);

// Rejects a Host that another site could have pointed at this server (DNS
// rebinding). Any port is accepted, as it may have been forwarded.
absl::Status CheckHost(const Config& config, const HttpCall& call);

// Rejects cross-site requests, except link navigations.
absl::Status CheckSameSite(const Config& config,
                           const httplib::Request& request);

// Sets headers that forbid other sites to embed, frame or script the response,
// and forbid a page to load cross-origin resources or parse text as markup.
void IsolateFromOtherSites(httplib::Response& response);

}  // namespace replan::server

#endif  // REPLAN_SERVER_NET_SAME_SITE_H_
