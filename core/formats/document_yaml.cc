#include <yaml.h>

#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/container/flat_hash_map.h"
#include "core/formats/document.h"
#include "core/formats/file_limits.h"
#include "core/formats/lines.h"

namespace replan {
namespace {

const char* AsYamlChars(const yaml_char_t* text) {
  return reinterpret_cast<const char*>(text);
}

class YamlEvents {
 public:
  absl::Status HandleEvent(const yaml_event_t& event) {
    switch (event.type) {
      case YAML_SCALAR_EVENT:
        return HandleScalar(event);
      case YAML_ALIAS_EVENT:
        return HandleAlias(AsYamlChars(event.data.alias.anchor));
      case YAML_SEQUENCE_START_EVENT:
        return Add(Kind::kList, event.data.sequence_start.anchor);
      case YAML_MAPPING_START_EVENT:
        return Add(Kind::kMapping, event.data.mapping_start.anchor);
      case YAML_SEQUENCE_END_EVENT:
      case YAML_MAPPING_END_EVENT:
        builder_.Close();
        return absl::OkStatus();
      default:
        return absl::OkStatus();
    }
  }

  absl::StatusOr<Document> Finish() && { return std::move(builder_).Finish(); }

 private:
  using Kind = Document::Kind;

  absl::Status HandleScalar(const yaml_event_t& event) {
    const auto& scalar = event.data.scalar;
    const std::string_view text(AsYamlChars(scalar.value), scalar.length);
    const bool plain = scalar.style == YAML_PLAIN_SCALAR_STYLE;
    if (builder_.expects_key()) {
      if (plain && text == "<<")
        return InvalidArgument("merge keys are not supported");
      builder_.Key(text);
      return absl::OkStatus();
    }
    if (plain &&
        (text.empty() || text == "~" || EqualsIgnoringCase(text, "null"))) {
      return Add(Kind::kNull, scalar.anchor);
    }
    return Add(Kind::kScalar, scalar.anchor, text);
  }

  absl::Status HandleAlias(const char* anchor) {
    REPLAN_RETURN_IF_ERROR(CheckNotKey());
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) {
      return InvalidArgument("there is no anchor ", QuoteText(anchor));
    }
    return builder_.Repeat(found->second);
  }

  absl::Status Add(Kind kind, const yaml_char_t* anchor,
                   std::string_view text = {}) {
    REPLAN_RETURN_IF_ERROR(CheckNotKey());
    if (anchor != nullptr) anchors_[AsYamlChars(anchor)] = builder_.size();
    return builder_.Add(kind, text);
  }

  absl::Status CheckNotKey() const {
    return builder_.expects_key() ? InvalidArgument("a key must be text")
                                  : absl::OkStatus();
  }

  DocumentBuilder builder_;
  absl::flat_hash_map<std::string, uint32_t> anchors_;
};

absl::Status MakeYamlSyntaxError(const yaml_parser_t& parser) {
  if (parser.error == YAML_MEMORY_ERROR) {
    return absl::ResourceExhaustedError("out of memory");
  }
  if (parser.error == YAML_READER_ERROR) {
    return InvalidArgument("byte ", parser.problem_offset, ": ",
                           parser.problem);
  }
  return InvalidArgument("line ", parser.problem_mark.line + 1,
                         ": bad YAML: ", parser.problem);
}

// The parser compares each %TAG directive with all before it.
absl::Status CheckYamlDirectives(std::string_view text) {
  size_t count = 0;
  for (size_t at = text.find("%TAG"); at != std::string_view::npos;
       at = text.find("%TAG", at + 1)) {
    if (++count > limits::kNesting) {
      return limits::MakeLimitError("the file", limits::kNesting,
                                    " tag directives");
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Document> Document::ParseYaml(std::string_view text) {
  REPLAN_RETURN_IF_ERROR(CheckYamlDirectives(text));
  yaml_parser_t parser;
  if (yaml_parser_initialize(&parser) == 0) return MakeYamlSyntaxError(parser);
  const absl::Cleanup free_parser = [&] { yaml_parser_delete(&parser); };
  yaml_parser_set_input_string(
      &parser, reinterpret_cast<const unsigned char*>(text.data()),
      text.size());
  yaml_parser_set_encoding(&parser, YAML_UTF8_ENCODING);
  YamlEvents events;
  while (true) {
    yaml_event_t event;
    if (yaml_parser_parse(&parser, &event) == 0)
      return MakeYamlSyntaxError(parser);
    const absl::Cleanup free_event = [&] { yaml_event_delete(&event); };
    if (event.type == YAML_DOCUMENT_END_EVENT ||
        event.type == YAML_STREAM_END_EVENT) {
      return std::move(events).Finish();
    }
    REPLAN_RETURN_IF_ERROR(AddErrorContext(events.HandleEvent(event), "line ",
                                           event.start_mark.line + 1));
  }
}

}  // namespace replan
