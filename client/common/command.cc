#include "client/common/command.h"

#include <CLI/CLI.hpp>
#include <iostream>
#include <utility>

namespace replan::cli {
namespace {

// Shows a flag as "--from LOCATION", without CLI11's notes on arity.
class HelpFormatter : public CLI::Formatter {
 public:
  HelpFormatter() {
    column_width(30);
    label("Positionals", "Arguments");
    label("SUBCOMMAND", "COMMAND");
  }

  std::string make_option_opts(const CLI::Option* option) const override {
    if (option->get_positional() || option->get_expected_min() == 0) return "";
    return " " + option->get_type_name();
  }

  std::string make_option_desc(const CLI::Option* option) const override {
    std::string text = option->get_description();
    if (option->get_required() && !option->get_positional()) {
      text += " (required)";
    }
    if (!option->get_envname().empty()) {
      text += " [" + option->get_envname() + "]";
    }
    return text;
  }
};

// Such as "replan map create".
std::string GetSelectedCommandName(const CLI::App& app) {
  const std::vector<CLI::App*> chosen = app.get_subcommands();
  if (chosen.empty()) return app.get_name();
  return app.get_name() + " " + GetSelectedCommandName(*chosen[0]);
}

}  // namespace

Flag Flag::Required() const { return Flag(option_->required()); }

Flag Flag::Repeated() const {
  if (option_->get_positional()) option_->expected(1, -1)->allow_extra_args();
  return Flag(option_->take_all());
}

Flag Flag::Environment(const std::string& name) const {
  return Flag(option_->envname(name));
}

Command Command::Subcommand(const std::string& name, const std::string& summary,
                            const std::string& footer) const {
  CLI::App* app = app_->add_subcommand(name, summary);
  app->group("Commands")
      ->require_subcommand(0, 1)
      ->footer("\n" + footer +
               "\nSee replan --help for --json, the server's address and "
               "credentials.");
  return {app, result_};
}

Command Command::Group(const std::string& heading) const {
  Command grouped = *this;
  grouped.heading_ = heading;
  return grouped;
}

Flag Command::AddParsedOption(const std::string& names,
                              const std::string& value_name,
                              const std::string& help, Parser parser) const {
  CLI::callback_t parse_all =
      [names, parser = std::move(parser)](const CLI::results_t& texts) {
        for (const std::string& text : texts) {
          if (const absl::Status status = parser(text); !status.ok()) {
            throw CLI::ValidationError(names.substr(names.rfind(',') + 1),
                                       std::string(status.message()));
          }
        }
        return true;
      };
  return Flag(app_->add_option(names, std::move(parse_all), help)
                  ->type_name(value_name)
                  ->group(heading_));
}

Flag Command::Switch(const std::string& names, const std::string& help,
                     bool& out) const {
  return Flag(app_->add_flag(names, out, help)->group(heading_));
}

Flag Command::Switch(const std::string& names, const std::string& help,
                     std::function<void()> on_given) const {
  return Flag(app_->add_flag_callback(names, std::move(on_given), help)
                  ->group(heading_));
}

void Command::OnSelected(std::function<absl::Status()> run) const {
  app_->callback([result = result_, run = std::move(run)] { *result = run(); });
}

absl::Status Command::Main(int argc, const char* const* argv,
                           const std::string& summary,
                           const std::string& footer,
                           const std::function<void(const Command&)>& define) {
  CLI::App app(summary, "replan");
  app.formatter(std::make_shared<HelpFormatter>());
  app.set_help_flag("-h,--help", "Show this help");
  app.set_version_flag("--version", "replan " REPLAN_VERSION)
      ->description("Show the version");
  // Accepts the global flags after a subcommand's name as well.
  app.fallthrough()->require_subcommand(0, 1)->footer("\n" + footer);
  std::optional<absl::Status> result;
  define(Command(&app, &result));
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return absl::OkStatus();
  } catch (const CLI::ParseError& error) {
    return InvalidArgument(error.what(), " (see ", GetSelectedCommandName(app),
                           " --help)");
  }
  if (result) return *result;
  std::cerr << app.help();
  return InvalidArgument("choose one of the commands above");
}

}  // namespace replan::cli
