#include "runner/plan/lists/test_db.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <fnmatch.h>
#include <strings.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "runner/plan/input/bounds.h"
#include "runner/text/quoting.h"

namespace rankwatch {
namespace {

struct RangeRelation {
  std::string_view name;
  std::string_view sign;
  bool below;
  bool equal;
  bool above;
};

constexpr auto kRangeRelations = std::to_array<RangeRelation>({{"gte", ">=", false, true, true},
                                                               {"lte", "<=", true, true, false},
                                                               {"gt", ">", false, false, true},
                                                               {"lt", "<", true, false, false},
                                                               {"eq", "=", false, true, false}});

const RangeRelation& RelationOf(const TestDbClause::Bound& bound) {
  return *std::ranges::find(kRangeRelations, bound.relation, &RangeRelation::name);
}

double ParseRangeNumber(const std::string& text, const std::string& key) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc{} || end != text.data() + text.size() || !std::isfinite(number)) {
    throw InputError(fmt::format("{} must be a number, not {}", Quoted(key), Quoted(text)));
  }
  return number;
}

// YAML and Python spell their truth values in several ways.
bool IsSameTerm(const std::string& term, const std::string& value) {
  const auto both_are = [&](const char* word) {
    return strcasecmp(term.c_str(), word) == 0 && strcasecmp(value.c_str(), word) == 0;
  };
  return term == value || both_are("true") || both_are("false");
}

TestDbClause ReadClause(const std::string& group, const YamlValue& field) {
  using enum TestDbClause::Kind;
  if (group != "ranges") {
    TestDbClause clause{.kind = group == "terms" ? kTerm : kWildcard, .key = field.key};
    for (const YamlValue& item : field.OneOrMore(kMostGlobs)) clause.values.push_back(item.Text());
    return clause;
  }
  TestDbClause clause{.kind = kRange, .key = field.key};
  std::vector<std::string> names(kRangeRelations.size());
  std::ranges::transform(kRangeRelations, names.begin(), &RangeRelation::name);
  for (const YamlValue& bound : field.Fields()) {
    bound.ExpectKeyAmong(names);
    const double limit =
        bound.As([&](const std::string& text) { return ParseRangeNumber(text, bound.key); });
    clause.bounds.push_back({.relation = bound.key, .limit = limit});
  }
  return clause;
}

TestDbBlock ReadTestDbBlock(const std::string& context, const YamlValue& item) {
  for (const YamlValue& field : item.Fields()) field.ExpectKeyAmong({"condition", "tests"});
  TestDbBlock block{.origin = fmt::format("{}:{}", *item.file, item.line),
                    .clauses = {{.key = "context", .values = {context}}}};
  if (const YamlValue* condition = item.Find("condition")) {
    for (const YamlValue& group : condition->Fields()) {
      group.ExpectKeyAmong({"ranges", "wildcards", "terms"});
      for (const YamlValue& field : group.Fields()) {
        block.clauses.push_back(ReadClause(group.key, field));
      }
    }
  }
  for (const YamlValue& test : item.Get("tests").Items()) {
    if (test.kind == YamlValue::Kind::kMap) {
      test.Refuse("YAML reads this test as a key with a value; put it in quotes");
    }
    if (std::optional<ListLine> line = ParseListLine(test.Text(), *test.file, test.line)) {
      block.lines.push_back(std::move(*line));
    }
  }
  return block;
}

}  // namespace

bool TestDbClause::Admits(const std::string& value) const {
  if (kind != Kind::kRange) {
    return std::ranges::any_of(values, [&](const std::string& own) {
      return kind == Kind::kTerm ? IsSameTerm(own, value)
                                 : fnmatch(own.c_str(), value.c_str(), FNM_CASEFOLD) == 0;
    });
  }
  const double number = ParseRangeNumber(value, key);
  return std::ranges::all_of(bounds, [&](const Bound& bound) {
    const RangeRelation& relation = RelationOf(bound);
    if (number == bound.limit) return relation.equal;
    return number < bound.limit ? relation.below : relation.above;
  });
}

std::string TestDbClause::Phrase() const {
  if (kind != Kind::kRange) return Escaped(fmt::format("{}={}", key, fmt::join(values, "|")));
  if (bounds.size() == 2 && bounds[0].limit == bounds[1].limit &&
      Admits(fmt::to_string(bounds[0].limit))) {
    return fmt::format("{}={}", Escaped(key), bounds[0].limit);
  }
  std::vector<std::string> parts(bounds.size());
  std::ranges::transform(bounds, parts.begin(), [](const Bound& bound) {
    return fmt::format("{}{}", RelationOf(bound).sign, bound.limit);
  });
  return fmt::format("{}{}", Escaped(key), fmt::join(parts, ","));
}

std::vector<TestDbBlock> ReadTestDb(const YamlValue& document) {
  std::vector<TestDbBlock> blocks;
  for (const YamlValue& context : document.Fields()) {
    if (context.key == "version") continue;
    if (context.key == "entries" || context.kind == YamlValue::Kind::kText) {
      context.Refuse(Quoted(context.key) +
                     " is no context of a test-db file; a suite file is run without --test-list");
    }
    for (const YamlValue& item : context.Items()) {
      blocks.push_back(ReadTestDbBlock(context.key, item));
    }
  }
  return blocks;
}

}  // namespace rankwatch
