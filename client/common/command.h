#ifndef REPLAN_CLIENT_COMMON_COMMAND_H_
#define REPLAN_CLIENT_COMMON_COMMAND_H_

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "client/common/values.h"

namespace CLI {  // NOLINT(readability-identifier-naming): CLI11's own.
class App;
class Option;
}  // namespace CLI

// A thin wrapper of CLI11, which is too slow to compile in every command's
// file.
namespace replan::cli {

class Flag {
 public:
  explicit Flag(CLI::Option* option) : option_(option) {}

  Flag Required() const;
  Flag Repeated() const;
  // The environment variable to read when the flag is not given.
  Flag Environment(const std::string& name) const;

 private:
  CLI::Option* option_;
};

class Command {
 public:
  using Parser = std::function<absl::Status(const std::string&)>;

  // `footer` ends the command's help, after the flags.
  Command Subcommand(const std::string& name, const std::string& summary,
                     const std::string& footer) const;
  // The same command, listing the flags added to it under this heading.
  Command Group(const std::string& heading) const;

  // `names` is "-f,--flag", or a bare word for a positional argument.
  Flag AddParsedOption(const std::string& names, const std::string& value_name,
                       const std::string& help, Parser parser) const;
  Flag Switch(const std::string& names, const std::string& help,
              bool& out) const;
  Flag Switch(const std::string& names, const std::string& help,
              std::function<void()> on_given) const;
  template <typename Value>
  Flag Option(const std::string& names, const std::string& value_name,
              const std::string& help, Value& out) const {
    return AddParsedOption(
        names, value_name, help,
        [&out](const std::string& text) { return ParseInto(text, out); });
  }

  // Calls `run` if this command is chosen, and returns the arguments for its
  // flags to fill.
  template <typename Arguments, typename Context>
  Arguments& SetHandler(Context& context,
                        absl::Status (*run)(Context&, const Arguments&)) const {
    auto arguments = std::make_shared<Arguments>();
    OnSelected([&context, run, arguments] { return run(context, *arguments); });
    return *arguments;
  }

  // Builds the program's commands with `define`, parses the command line, and
  // prints help or runs the chosen command.
  static absl::Status Main(int argc, const char* const* argv,
                           const std::string& summary,
                           const std::string& footer,
                           const std::function<void(const Command&)>& define);

 private:
  Command(CLI::App* app, std::optional<absl::Status>* result)
      : app_(app), result_(result) {}
  void OnSelected(std::function<absl::Status()> run) const;

  CLI::App* app_;
  std::optional<absl::Status>* result_;
  std::string heading_ = "Options";
};

}  // namespace replan::cli

#endif  // REPLAN_CLIENT_COMMON_COMMAND_H_
