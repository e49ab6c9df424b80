#ifndef REPLAN_SERVER_VIEWER_VIEWER_H_
#define REPLAN_SERVER_VIEWER_VIEWER_H_

#include <memory>

namespace replan::server {

class AdmissionController;
class Service;
class ViewerApi;
struct HttpCall;

// The live viewer's site: its files, which hold no data and need no token, and
// its calls under /api/. Thread-safe.
class Viewer {
 public:
  Viewer(Service& service, AdmissionController& admission_controller);
  ~Viewer();

  void Serve(HttpCall& call);
  // Call about once a second.
  void RunMaintenance();

 private:
  const std::unique_ptr<ViewerApi> api_;
};

}  // namespace replan::server

#endif  // REPLAN_SERVER_VIEWER_VIEWER_H_
