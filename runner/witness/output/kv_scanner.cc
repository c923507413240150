#include "runner/witness/output/kv_scanner.h"

#include <re2/re2.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <optional>

#include "runner/witness/model/marked_cut.h"

namespace rankwatch {
namespace {

constexpr size_t kLongestLine = 500;

double Amount(std::string digits) {
  std::erase(digits, ',');
  double amount = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), amount);
  return std::isfinite(amount) ? std::max(amount, 0.0) : 0;
}

// These programs mean 2^30 bytes by GB as well.
double UnitSize(const std::string& unit) {
  const int letter = std::toupper(static_cast<unsigned char>(unit[0]));
  const size_t power = std::string_view("KMGT").find(static_cast<char>(letter)) + 1;
  return std::pow(1024.0, static_cast<double>(power));
}

std::uint64_t Whole(double amount) { return std::llround(std::min(amount, 0x1p62)); }

std::optional<pb::KvLine> Read(const RE2& pattern, re2::StringPiece line) {
  std::vector<re2::StringPiece> groups(pattern.NumberOfCapturingGroups() + 1);
  if (!pattern.Match(line, 0, line.size(), RE2::UNANCHORED, groups.data(),
                     static_cast<int>(groups.size()))) {
    return std::nullopt;
  }
  const auto group = [&](const std::string& name) {
    const auto found = pattern.NamedCapturingGroups().find(name);
    return found == pattern.NamedCapturingGroups().end() ? "" : std::string(groups[found->second]);
  };
  const std::string second_unit = group("unit2").empty() ? group("unit") : group("unit2");
  pb::KvLine kv;
  kv.set_bytes(Whole((Amount(group("size")) * UnitSize(group("unit"))) +
                     (Amount(group("size2")) * UnitSize(second_unit))));
  kv.set_tokens(Whole(Amount(group("tokens"))));
  kv.set_blocks(Whole(Amount(group("blocks"))));
  kv.set_line(MarkedHead({line.data(), line.size()}, kLongestLine));
  return kv;
}

}  // namespace

KvScanner::KvScanner(const google::protobuf::RepeatedPtrField<pb::LogPattern>& patterns) {
  for (const pb::LogPattern& pattern : patterns) {
    if (pattern.kind() == pb::LogPattern::KV_CACHE) patterns_.push_back(&pattern);
  }
}

KvScanner::~KvScanner() = default;

std::vector<pb::KvLine> KvScanner::Scan(std::string_view lines) {
  std::vector<pb::KvLine> found;
  if (lines.empty()) return found;
  while (each_.size() < patterns_.size())
    each_.push_back(std::make_unique<RE2>("(?m)" + patterns_[each_.size()]->regex()));
  // Nearly all output has no such line. A pass for each pattern shows that sooner than one for all,
  // since RE2 skips ahead to a pattern's first letter.
  const auto occurs = [&](const std::unique_ptr<RE2>& pattern) {
    return RE2::PartialMatch({lines.data(), lines.size()}, *pattern);
  };
  if (std::ranges::none_of(each_, occurs)) return found;
  while (!lines.empty()) {
    const std::string_view line = lines.substr(0, lines.find('\n'));
    for (size_t index = 0; index < patterns_.size(); ++index) {
      if (std::optional<pb::KvLine> kv = Read(*each_[index], {line.data(), line.size()})) {
        kv->set_pattern(patterns_[index]->name());
        found.push_back(*std::move(kv));
        break;
      }
    }
    lines.remove_prefix(std::min(line.size() + 1, lines.size()));
  }
  return found;
}

}  // namespace rankwatch
