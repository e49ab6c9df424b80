#include "core/formats/document.h"

#include <algorithm>
#include <span>
#include <utility>

#include "core/formats/file_limits.h"
#include "core/formats/lines.h"

namespace replan {

Value Document::root() const { return {this, 0}; }

Value Value::operator[](std::string_view key) const {
  if (state_ != State::kFound) return *this;
  if (!is_mapping() && filled()) {
    return {document_, index_, State::kNotInMapping};
  }
  Value found(document_, index_, State::kMissing, key);
  const std::vector<Document::Node>& nodes = document_->nodes_;
  for (uint32_t i = index_ + 1; i < index_ + node().size; i += nodes[i].size) {
    if (!EqualsIgnoringCase(document_->View(nodes[i].key), key)) continue;
    if (found.state_ == State::kFound) {
      return {document_, index_, State::kRepeated, key};
    }
    found = Value(document_, i);
  }
  return found;
}

Value Value::FindFirstOf(std::initializer_list<std::string_view> keys) const {
  for (const std::string_view key : keys) {
    if (const Value value = (*this)[key]; value.given()) return value;
  }
  return (*this)[*keys.begin()];
}

bool Value::given() const {
  return state_ != State::kMissing && !Is(Document::Kind::kNull);
}

bool Value::filled() const {
  if (state_ != State::kFound) return given();
  return node().size > 1 || node().text.size > 0;
}

std::string_view Value::key() const { return document_->View(node().key); }

size_t Value::CountScalars() const {
  if (state_ != State::kFound) return 0;
  return std::ranges::count(std::span(&node(), node().size),
                            Document::Kind::kScalar, &Document::Node::kind);
}

std::string_view Value::text() const {
  return Is(Document::Kind::kScalar) ? document_->View(node().text) : "";
}

absl::StatusOr<std::string_view> Value::GetText() const {
  if (Is(Document::Kind::kScalar)) return text();
  return MakeTypeError("text");
}

absl::StatusOr<double> Value::GetNumber() const {
  if (const auto number = ParseNumber<double>(Trim(text()))) return *number;
  return MakeTypeError("a number");
}

absl::StatusOr<bool> Value::GetFlag() const {
  if (const std::optional<bool> flag = ParseFlag(Trim(text()))) return *flag;
  return MakeTypeError("true or false");
}

absl::StatusOr<double> Value::GetNumberOr(double fallback) const {
  return IsBlank() ? fallback : GetNumber();
}

absl::StatusOr<bool> Value::GetFlagOr(bool fallback) const {
  return IsBlank() ? fallback : GetFlag();
}

absl::StatusOr<std::vector<Value>> Value::GetItems() const {
  return GetChildren(Document::Kind::kList, "a list");
}

absl::StatusOr<std::vector<Value>> Value::GetMembers() const {
  return GetChildren(Document::Kind::kMapping, "a mapping");
}

absl::Status Value::Error(const std::string& cause) const {
  return AnnotateError(absl::InvalidArgumentError(cause));
}

absl::Status Value::AnnotateError(const absl::Status& status) const {
  if (status.ok()) return status;
  const std::string path = Path();
  return path.empty() ? status : AddErrorContext(status, path);
}

bool Value::IsBlank() const {
  return !filled() || EqualsIgnoringCase(text(), "None");
}

absl::Status Value::MakeTypeError(const char* expected) const {
  if (!given()) return Error("is missing");
  if (state_ == State::kRepeated) return Error("is given twice");
  if (state_ == State::kNotInMapping) return Error("must be a mapping");
  return Error(absl::StrCat(
      "must be ", expected,
      Is(Document::Kind::kScalar) ? ", but is " + QuoteText(text()) : ""));
}

absl::StatusOr<std::vector<Value>> Value::GetChildren(
    Document::Kind kind, const char* expected) const {
  std::vector<Value> children;
  if (!filled()) return children;
  if (!Is(kind)) return MakeTypeError(expected);
  for (uint32_t i = index_ + 1; i < index_ + node().size;
       i += document_->nodes_[i].size) {
    children.push_back({document_, i});
  }
  return children;
}

std::string Value::Path() const {
  const std::vector<Document::Node>& nodes = document_->nodes_;
  std::string path;
  const auto add_key = [&path](std::string_view key) {
    absl::StrAppend(&path, path.empty() ? "" : ".", MakePrintable(key));
  };
  for (uint32_t parent = 0; parent != index_;) {
    uint32_t child = parent + 1;
    size_t position = 0;
    for (; child + nodes[child].size <= index_; ++position) {
      child += nodes[child].size;
    }
    if (nodes[parent].kind == Document::Kind::kList) {
      absl::StrAppend(&path, "[", position, "]");
    } else {
      add_key(document_->View(nodes[child].key));
    }
    parent = child;
  }
  if (!missing_key_.empty()) add_key(missing_key_);
  return path;
}

void DocumentBuilder::Key(std::string_view key) { key_ = Store(key); }

absl::Status DocumentBuilder::Add(Document::Kind kind, std::string_view text) {
  if (size() >= limits::kDocumentValues) {
    return limits::MakeLimitError("the file", limits::kDocumentValues,
                                  " values");
  }
  if (kind == Document::Kind::kList || kind == Document::Kind::kMapping) {
    if (open_.size() == limits::kNesting) {
      return limits::MakeLimitError("the nesting", limits::kNesting, " levels");
    }
    open_.push_back(size());
  }
  document_.nodes_.push_back(
      {.kind = kind, .key = TakeKey(), .text = Store(text)});
  return absl::OkStatus();
}

void DocumentBuilder::Close() {
  document_.nodes_[open_.back()].size = size() - open_.back();
  open_.pop_back();
}

absl::Status DocumentBuilder::Repeat(uint32_t index) {
  if (std::find(open_.begin(), open_.end(), index) != open_.end()) {
    return InvalidArgument("an alias refers to a value that holds it");
  }
  std::vector<Document::Node>& nodes = document_.nodes_;
  const uint32_t copy = size();
  for (uint32_t i = index; i < index + nodes[index].size; ++i) {
    repeated_ += 1 + nodes[i].text.size;
    if (repeated_ > limits::kAliasExpansion) {
      return limits::MakeLimitError("what the aliases repeat",
                                    limits::kAliasExpansion,
                                    " values and bytes");
    }
    nodes.push_back(nodes[i]);
  }
  nodes[copy].key = TakeKey();
  return absl::OkStatus();
}

bool DocumentBuilder::expects_key() const {
  return !key_ && !open_.empty() &&
         document_.nodes_[open_.back()].kind == Document::Kind::kMapping;
}

absl::StatusOr<Document> DocumentBuilder::Finish() && {
  if (size() == 0) return InvalidArgument("the file contains no data");
  return std::move(document_);
}

Document::Span DocumentBuilder::Store(std::string_view text) {
  const Document::Span span{static_cast<uint32_t>(document_.text_.size()),
                            static_cast<uint32_t>(text.size())};
  document_.text_.append(text);
  return span;
}

Document::Span DocumentBuilder::TakeKey() {
  return std::exchange(key_, std::nullopt).value_or(Document::Span());
}

}  // namespace replan
