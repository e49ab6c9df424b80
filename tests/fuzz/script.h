#ifndef REPLAN_TESTS_FUZZ_SCRIPT_H_
#define REPLAN_TESTS_FUZZ_SCRIPT_H_

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "google/protobuf/message.h"

// A script is a sequence of requests, one a line: the method's name, and the
// request in the text format. The line "Restart" restarts the server.
//
//   CreateMap name: "m" graph { nodes { id: "A" } }
//   GetMap name: "m"
namespace replan::fuzz {

struct ScriptLine {
  std::string method;
  // Null for a restart.
  std::unique_ptr<google::protobuf::Message> request;
};
using Script = std::vector<ScriptLine>;

// Leaves out the lines that do not parse.
Script ParseScript(const std::string& text);
std::string PrintScript(const Script& script);

// Scripts that use every call, and in which every request is accepted.
std::vector<std::string> ListSeedScripts();

// Changes a few fields or lines, with values from the seeds and from the edges
// of each type's range.
void MutateScript(Script& script, unsigned seed);

struct ScriptResult {
  // The first violated guarantee of the API, if any.
  absl::Status check_status;
  // Of the requests that were not accepted.
  std::vector<std::string> rejections;
  size_t routes_compared = 0;
};

// Plays a script against a new Service. It checks that each request gets one
// well-formed answer, that the store loads again, and that routes meet their
// guarantee against Dijkstra's on the same costs.
ScriptResult PlayScript(const Script& script);

}  // namespace replan::fuzz

#endif  // REPLAN_TESTS_FUZZ_SCRIPT_H_
