#include <algorithm>
#include <cstdint>
#include <limits>
#include <map>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "tests/fuzz/script.h"

namespace replan::fuzz {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using google::protobuf::Reflection;

// Appends the message and every message within it.
void CollectParts(Message& message, std::vector<Message*>& parts) {
  parts.push_back(&message);
  const Reflection& reflection = *message.GetReflection();
  std::vector<const FieldDescriptor*> fields;
  reflection.ListFields(message, &fields);
  for (const FieldDescriptor* field : fields) {
    if (field->message_type() == nullptr) continue;
    if (!field->is_repeated()) {
      CollectParts(*reflection.MutableMessage(&message, field), parts);
      continue;
    }
    for (int i = 0; i < reflection.FieldSize(message, field); ++i) {
      CollectParts(*reflection.MutableRepeatedMessage(&message, field, i),
                   parts);
    }
  }
}

// The seeds' lines and their parts, which make mutants that are likely valid.
struct SeedParts {
  SeedParts() {
    for (const std::string& seed : ListSeedScripts()) {
      for (ScriptLine& line : ParseScript(seed)) {
        std::vector<Message*> parts;
        if (line.request) CollectParts(*line.request, parts);
        for (const Message* part : parts) {
          by_type[part->GetDescriptor()].push_back(part);
        }
        lines.push_back(std::move(line));
      }
    }
  }

  Script lines;
  std::map<const Descriptor*, std::vector<const Message*>> by_type;
};

const SeedParts& GetSeedParts() {
  static const auto* const parts = new SeedParts;
  return *parts;
}

class ScriptMutator {
 public:
  explicit ScriptMutator(unsigned seed) : random_(seed) {}

  void Mutate(Script& script) {
    do {
      MutateOnce(script);
    } while (DrawOneIn(2));
  }

 private:
  size_t DrawBelow(size_t count) { return random_() % count; }
  bool DrawOneIn(size_t count) { return DrawBelow(count) == 0; }
  template <typename Value>
  Value DrawItem(const std::vector<Value>& values) {
    return values[DrawBelow(values.size())];
  }

  void MutateOnce(Script& script) {
    if (script.empty() || DrawOneIn(6)) {
      const Script& from =
          script.empty() || DrawOneIn(2) ? GetSeedParts().lines : script;
      const ScriptLine& line = from[DrawBelow(from.size())];
      ScriptLine copy{line.method};
      if (line.request) {
        copy.request.reset(line.request->New());
        copy.request->CopyFrom(*line.request);
      }
      script.insert(script.begin() + DrawBelow(script.size() + 1),
                    std::move(copy));
      return;
    }
    const auto line = script.begin() + DrawBelow(script.size());
    if (!line->request || DrawOneIn(15)) {
      script.erase(line);
      return;
    }
    std::vector<Message*> parts;
    CollectParts(*line->request, parts);
    Message& part = *DrawItem(parts);
    const Descriptor& type = *part.GetDescriptor();
    if (type.field_count() == 0) return;
    MutateField(part, type.field(DrawBelow(type.field_count())));
  }

  void MutateField(Message& message, const FieldDescriptor* field) {
    const Reflection& access = *message.GetReflection();
    if (DrawOneIn(10)) return access.ClearField(&message, field);
    const bool repeated = field->is_repeated();
    if (repeated && access.FieldSize(message, field) > 0 && DrawOneIn(3)) {
      const int size = access.FieldSize(message, field);
      access.SwapElements(&message, field, DrawBelow(size), size - 1);
      return access.RemoveLast(&message, field);
    }
    switch (field->cpp_type()) {
      case FieldDescriptor::CPPTYPE_MESSAGE:
        return Fill(repeated ? *access.AddMessage(&message, field)
                             : *access.MutableMessage(&message, field));
      case FieldDescriptor::CPPTYPE_STRING:
        if (repeated) return access.AddString(&message, field, GenerateName());
        return access.SetString(
            &message, field,
            field->type() == FieldDescriptor::TYPE_BYTES
                ? MutateBytes(access.GetString(message, field))
                : GenerateName());
      case FieldDescriptor::CPPTYPE_DOUBLE:
        return access.SetDouble(&message, field, GenerateReal());
      case FieldDescriptor::CPPTYPE_BOOL:
        return access.SetBool(&message, field, !DrawOneIn(4));
      case FieldDescriptor::CPPTYPE_ENUM:
        return access.SetEnumValue(
            &message, field, DrawBelow(field->enum_type()->value_count() + 1));
      case FieldDescriptor::CPPTYPE_INT32:
        return access.SetInt32(&message, field, GenerateInteger<int32_t>());
      case FieldDescriptor::CPPTYPE_UINT32:
        return access.SetUInt32(&message, field, GenerateInteger<uint32_t>());
      case FieldDescriptor::CPPTYPE_INT64:
        return access.SetInt64(&message, field, GenerateInteger<int64_t>());
      case FieldDescriptor::CPPTYPE_UINT64:
        return access.SetUInt64(&message, field, GenerateInteger<uint64_t>());
      case FieldDescriptor::CPPTYPE_FLOAT:
        return;
    }
  }

  void Fill(Message& message) {
    const auto known = GetSeedParts().by_type.find(message.GetDescriptor());
    if (known != GetSeedParts().by_type.end())
      message.CopyFrom(*DrawItem(known->second));
  }

  std::string GenerateName() {
    if (DrawOneIn(12)) {
      return DrawItem<std::string>({"", "\n\x1b", "é'\"%s",
                                    std::string(1, '\0'),
                                    std::string(257, 'x')});
    }
    return DrawItem<std::string>({"m", "v", "w", "a", "b", "S", "A", "B", "G",
                                  "sa", "ag", "ab", "ba", "bg", "sg", "dock",
                                  "tug", "0"});
  }

  std::string MutateBytes(std::string bytes) {
    if (bytes.empty() || DrawOneIn(20))
      bytes.resize(DrawBelow(bytes.size() + 2));
    for (size_t n = DrawBelow(8); n > 0 && !bytes.empty(); --n) {
      bytes[DrawBelow(bytes.size())] = static_cast<char>(
          DrawItem<size_t>({0, 0, 1, 100, 254, 255, DrawBelow(256)}));
    }
    return bytes;
  }

  double GenerateReal() {
    using Range = std::numeric_limits<double>;
    if (!DrawOneIn(4))
      return static_cast<double>(DrawBelow(DrawOneIn(2) ? 12 : 300)) / 4;
    const auto extreme =
        DrawItem<double>({0, 1e-300, 1e-9, 1e-3, 1, 1e3, 1e5, 1e9, 1e18, 1e300,
                          Range::max(), Range::infinity(), Range::quiet_NaN()});
    return DrawOneIn(5) ? -extreme : extreme;
  }

  template <typename Int>
  Int GenerateInteger() {
    using Range = std::numeric_limits<Int>;
    if (!DrawOneIn(8))
      return static_cast<Int>(DrawBelow(DrawOneIn(3) ? 72 : 7));
    return DrawItem<Int>({static_cast<Int>(-1), 32'000, 999'999'999,
                          Range::min(), Range::max() / 2 + 1, Range::max()});
  }

  std::mt19937 random_;
};

}  // namespace

void MutateScript(Script& script, unsigned seed) {
  ScriptMutator(seed).Mutate(script);
}

}  // namespace replan::fuzz
