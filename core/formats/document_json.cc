#include <charconv>
#include <nlohmann/json.hpp>
#include <utility>

#include "core/base/status_macros.h"
#include "core/base/text.h"
#include "core/formats/document.h"

namespace replan {
namespace {

class JsonEvents final : public nlohmann::json::json_sax_t {
 public:
  bool null() override { return Add(Kind::kNull); }
  bool boolean(bool value) override {
    return Add(Kind::kScalar, value ? "true" : "false");
  }
  bool number_integer(int64_t value) override {
    return Add(Kind::kScalar, std::to_string(value));
  }
  bool number_unsigned(uint64_t value) override {
    return Add(Kind::kScalar, std::to_string(value));
  }
  // The parser's own text for it has the locale's decimal mark.
  bool number_float(double value, const std::string& /*text*/) override {
    char text[32];
    const char* const end = std::to_chars(text, std::end(text), value).ptr;
    return Add(Kind::kScalar, std::string_view(text, end - text));
  }
  bool string(std::string& text) override { return Add(Kind::kScalar, text); }
  bool binary(binary_t& /*bytes*/) override { return Add(Kind::kNull); }
  bool start_object(size_t /*size*/) override { return Add(Kind::kMapping); }
  bool start_array(size_t /*size*/) override { return Add(Kind::kList); }
  bool key(std::string& key) override {
    builder_.Key(key);
    return true;
  }
  bool end_object() override { return end_array(); }
  bool end_array() override {
    builder_.Close();
    return true;
  }
  bool parse_error(size_t /*position*/, const std::string& /*token*/,
                   const nlohmann::json::exception& error) override {
    const std::string_view message = error.what();
    const size_t after_error_code = message.find(' ') + 1;
    status_ = InvalidArgument("bad JSON: ",
                              MakePrintable(message.substr(after_error_code)));
    return false;
  }

  absl::StatusOr<Document> Finish() && {
    REPLAN_RETURN_IF_ERROR(status_);
    return std::move(builder_).Finish();
  }

 private:
  using Kind = Document::Kind;

  bool Add(Kind kind, std::string_view text = {}) {
    status_ = builder_.Add(kind, text);
    return status_.ok();
  }

  DocumentBuilder builder_;
  absl::Status status_;
};

}  // namespace

absl::StatusOr<Document> Document::ParseJson(std::string_view text) {
  JsonEvents events;
  nlohmann::json::sax_parse(text, &events, nlohmann::json::input_format_t::json,
                            /*strict=*/true, /*ignore_comments=*/true);
  return std::move(events).Finish();
}

}  // namespace replan
