#ifndef REPLAN_CORE_FORMATS_DOCUMENT_H_
#define REPLAN_CORE_FORMATS_DOCUMENT_H_

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace replan {

class Value;

// The content of a JSON or YAML file, within the limits of file_limits.h.
// Scalars are stored as text and converted on access, since real files write
// numbers as strings and ids as numbers.
class Document {
 public:
  enum class Kind : uint8_t { kNull, kScalar, kList, kMapping };

  static absl::StatusOr<Document> ParseJson(std::string_view text);
  static absl::StatusOr<Document> ParseYaml(std::string_view text);

  // Valid until the document moves.
  Value root() const;

 private:
  friend class Value;
  friend class DocumentBuilder;

  struct Span {
    uint32_t begin = 0;
    uint32_t size = 0;
  };
  struct Node {
    Kind kind = Kind::kNull;
    // This node and all below it, which follow it in `nodes_`.
    uint32_t size = 1;
    Span key;
    Span text;
  };

  std::string_view View(Span span) const {
    return std::string_view(text_).substr(span.begin, span.size);
  }

  std::vector<Node> nodes_;
  std::string text_;
};

// A reference to a possibly missing node of a Document. Errors name it by its
// path, such as "layouts[0].nodes[3].nodeId". Computing the path is linear in
// the document size, so do not create errors only to discard them.
class Value {
 public:
  // Case-insensitive lookup. `key` must outlive the result.
  Value operator[](std::string_view key) const;
  // The first of these keys that is given.
  Value FindFirstOf(std::initializer_list<std::string_view> keys) const;

  // Neither missing nor null.
  bool given() const;
  bool is_mapping() const { return Is(Document::Kind::kMapping); }
  // Whether it is given, and more than an empty string, list or mapping.
  bool filled() const;
  // Its key in the mapping that holds it.
  std::string_view key() const;
  // The scalars in it, at any depth.
  size_t CountScalars() const;
  // Empty unless it is a scalar.
  std::string_view text() const;

  absl::StatusOr<std::string_view> GetText() const;
  absl::StatusOr<double> GetNumber() const;
  absl::StatusOr<bool> GetFlag() const;
  // These return `fallback` if it is not filled, or is Python's "None".
  absl::StatusOr<double> GetNumberOr(double fallback) const;
  absl::StatusOr<bool> GetFlagOr(bool fallback) const;
  // The children of a list, or of a mapping. Empty if it is not given.
  absl::StatusOr<std::vector<Value>> GetItems() const;
  absl::StatusOr<std::vector<Value>> GetMembers() const;

  absl::Status Error(const std::string& cause) const;
  // Prefixes an error with the path.
  absl::Status AnnotateError(const absl::Status& status) const;

 private:
  friend class Document;

  // A lookup is an error if its key is duplicated, or if it was made in
  // something other than a mapping.
  enum class State : uint8_t { kFound, kMissing, kRepeated, kNotInMapping };

  Value(const Document* document, uint32_t index, State state = State::kFound,
        std::string_view missing_key = {})
      : document_(document),
        index_(index),
        state_(state),
        missing_key_(missing_key) {}

  const Document::Node& node() const { return document_->nodes_[index_]; }
  bool Is(Document::Kind kind) const {
    return state_ == State::kFound && node().kind == kind;
  }
  bool IsBlank() const;
  absl::Status MakeTypeError(const char* expected) const;
  absl::StatusOr<std::vector<Value>> GetChildren(Document::Kind kind,
                                                 const char* expected) const;
  std::string Path() const;

  const Document* document_;
  // If the lookup failed, the node that it was made in.
  uint32_t index_;
  State state_;
  std::string_view missing_key_;
};

// Fills a Document from a parser's events.
class DocumentBuilder {
 public:
  // Names the next value.
  void Key(std::string_view key);
  // A list or mapping contains the values added before its Close.
  absl::Status Add(Document::Kind kind, std::string_view text = {});
  void Close();
  // Adds a copy of the value that was added when size() was `index`.
  absl::Status Repeat(uint32_t index);

  uint32_t size() const { return document_.nodes_.size(); }
  bool expects_key() const;
  absl::StatusOr<Document> Finish() &&;

 private:
  Document::Span Store(std::string_view text);
  Document::Span TakeKey();

  Document document_;
  std::vector<uint32_t> open_;
  std::optional<Document::Span> key_;
  size_t repeated_ = 0;
};

}  // namespace replan

#endif  // REPLAN_CORE_FORMATS_DOCUMENT_H_
