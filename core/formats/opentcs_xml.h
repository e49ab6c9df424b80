#ifndef REPLAN_CORE_FORMATS_OPENTCS_XML_H_
#define REPLAN_CORE_FORMATS_OPENTCS_XML_H_

#include <optional>
#include <pugixml.hpp>
#include <string_view>
#include <vector>

#include "core/formats/lines.h"

// Looks up the parts of an openTCS plant model, in any letter case.
namespace replan {

inline constexpr double kMillimetresPerMetre = 1000;

// `name` must not be empty. Its first letter rejects most other names.
inline bool IsXmlName(const char* actual, std::string_view name) {
  constexpr char kLowerCaseBit = 0x20;
  return (actual[0] | kLowerCaseBit) == (name[0] | kLowerCaseBit) &&
         EqualsIgnoringCase(actual, name);
}

// Empty if there is none.
inline std::string_view GetXmlAttribute(pugi::xml_node element,
                                        std::string_view name) {
  for (const pugi::xml_attribute attribute : element.attributes()) {
    if (IsXmlName(attribute.name(), name)) return attribute.value();
  }
  return {};
}

inline std::optional<double> ParseXmlNumber(pugi::xml_node element,
                                            std::string_view name) {
  return ParseNumber<double>(Trim(GetXmlAttribute(element, name)));
}

// The first child of this name, or a null node.
inline pugi::xml_node FindXmlChild(pugi::xml_node parent,
                                   std::string_view name) {
  return parent.find_child(
      [name](pugi::xml_node child) { return IsXmlName(child.name(), name); });
}

inline std::vector<pugi::xml_node> GetXmlChildren(pugi::xml_node parent,
                                                  std::string_view name) {
  std::vector<pugi::xml_node> children;
  for (const pugi::xml_node child : parent.children()) {
    if (IsXmlName(child.name(), name)) children.push_back(child);
  }
  return children;
}

}  // namespace replan

#endif  // REPLAN_CORE_FORMATS_OPENTCS_XML_H_
