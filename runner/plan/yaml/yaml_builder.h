#pragma once

#include <yaml-cpp/eventhandler.h>

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "runner/plan/yaml/yaml_value.h"

namespace rankwatch {

// Makes a YamlValue of yaml-cpp's events, and throws InputError at the first that is not welcome.
// yaml-cpp's own tree knows no merge keys, keeps repeated keys, and lets aliases form cycles or
// expand without bound.
class YamlBuilder : public YAML::EventHandler {
 public:
  // `source` is the text that is parsed, and must outlive this.
  YamlBuilder(const std::string& file, std::string_view source);

  // Null for a file with no document.
  YamlValue TakeDocument();

  void OnDocumentStart(const YAML::Mark& mark) override;
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override;
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override;
  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& text) override;
  void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value style) override;
  void OnSequenceEnd() override;
  void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value style) override;
  void OnMapEnd() override;

 private:
  // A list or map whose end is yet to come. A map's children are keys and values in turn.
  struct Open {
    YamlValue value;
    YAML::anchor_t anchor = YAML::NullAnchor;
  };

  [[nodiscard]] YamlValue NewValue(YamlValue::Kind kind, const YAML::Mark& mark,
                                   std::string_view tag = "") const;
  void Begin(YamlValue value, YAML::anchor_t anchor);
  void End();
  void Add(YamlValue value, YAML::anchor_t anchor);
  void ChargeForCopy(const YamlValue& value);

  std::shared_ptr<const std::string> file_;
  std::string_view source_;
  int document_start_ = -1;
  YamlValue document_;
  std::vector<Open> open_;
  std::map<YAML::anchor_t, YamlValue> anchored_;
  size_t copied_bytes_ = 0;
};

}  // namespace rankwatch
