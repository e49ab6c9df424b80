#include "tests/fuzz/script.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "google/protobuf/stubs/logging.h"
#include "google/protobuf/text_format.h"

namespace replan::fuzz {

Script ParseScript(const std::string& text) {
  namespace pb = google::protobuf;
  const pb::LogSilencer quiet;
  Script script;
  for (const absl::string_view line : absl::StrSplit(text, '\n')) {
    const std::pair<std::string, std::string> parts =
        absl::StrSplit(line, absl::MaxSplits(' ', 1));
    const auto& [method, fields] = parts;
    if (method == "Restart") script.push_back({method});
    const pb::Descriptor* type =
        pb::DescriptorPool::generated_pool()->FindMessageTypeByName(
            absl::StrCat("replan.v1.", method, "Request"));
    if (type == nullptr) continue;
    std::unique_ptr<pb::Message> request(
        pb::MessageFactory::generated_factory()->GetPrototype(type)->New());
    // Round-trips through bytes, which rejects invalid UTF-8 as the server
    // does.
    if (pb::TextFormat::ParseFromString(fields, request.get()) &&
        request->ParseFromString(request->SerializeAsString())) {
      script.push_back({method, std::move(request)});
    }
  }
  return script;
}

std::string PrintScript(const Script& script) {
  std::string text;
  for (const auto& [method, request] : script) {
    absl::StrAppend(&text, method, " ",
                    request ? request->ShortDebugString() : "", "\n");
  }
  return text;
}

}  // namespace replan::fuzz
