#include "server/viewer/viewer.h"

#include <algorithm>
#include <string>
#include <string_view>

#include "server/viewer/assets.h"
#include "server/viewer/viewer_api.h"

namespace replan::server {

Viewer::Viewer(Service& service, AdmissionController& admission_controller)
    : api_(std::make_unique<ViewerApi>(service, admission_controller)) {}

Viewer::~Viewer() = default;

void Viewer::Serve(HttpCall& call) {
  constexpr std::string_view kApiPathPrefix = "/api/";
  const std::string& path = call.request.path;
  const bool is_call = path.starts_with(kApiPathPrefix);
  if (is_call != (call.request.method == "POST")) {
    return call.RespondWithText(kHttpMethodNotAllowed,
                                is_call ? "use POST" : "use GET");
  }
  if (is_call) return api_->Serve(path.substr(kApiPathPrefix.size()), call);

  const std::span<const Asset> assets = Assets();
  const auto asset = std::ranges::find(
      assets, path == "/" ? "/index.html" : path, &Asset::path);
  if (asset == assets.end())
    return call.RespondWithText(kHttpNotFound, "not found");
  call.response.set_content(asset->content.data(), asset->content.size(),
                            asset->type);
}

void Viewer::RunMaintenance() { api_->RunMaintenance(); }

}  // namespace replan::server
