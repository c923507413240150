#include "runner/report/comparison/comparison_markdown.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <vector>

#include "runner/report/comparison/wording.h"
#include "runner/report/text/markdown.h"
#include "runner/report/text/printable.h"
#include "runner/report/text/stack_text.h"
#include "runner/report/text/wording.h"
#include "runner/text/counted.h"

namespace rankwatch {
namespace {

// The most bytes of each part. With six folded lists they come to 60,000.
constexpr size_t kMatrixBytes = 14'000;
constexpr size_t kNewFailureBytes = 26'000;
constexpr size_t kRemarkBytes = 4'000;
constexpr size_t kFoldedBytes = 2'000;

// A list item that tells the same of several cells.
struct Bullet {
  std::string subject;
  std::string rest;
  std::set<int> cells;
};

class BulletList {
 public:
  // Bullets with equal keys are one. `make` is called for the first.
  void Add(const std::string& key, int cell, const auto& make) {
    const auto [position, is_new] = positions_.try_emplace(key, bullets_.size());
    if (is_new) bullets_.push_back(make());
    bullets_[position->second].cells.insert(cell);
  }

  void Add(const Bullet& bullet, int cell) {
    Add(bullet.subject + bullet.rest, cell, [&] { return bullet; });
  }

  std::string Text(const LabelMatrix& matrix, size_t most_bytes) const {
    constexpr size_t kMostCells = 4;
    std::string text;
    for (size_t told = 0; const Bullet& bullet : bullets_) {
      std::vector<std::string> names;
      for (const int cell : bullet.cells) {
        if (names.size() < kMostCells) names.push_back(matrix.CellName(cell));
      }
      if (bullet.cells.size() > kMostCells) {
        names.push_back(fmt::format("{} more", bullet.cells.size() - kMostCells));
      }
      const std::string line =
          fmt::format("- {}{}{}{}\n", bullet.subject, names[0].empty() ? "" : " on ",
                      Joined(names, ", "), bullet.rest);
      if (text.size() + line.size() > most_bytes) {
        return text + fmt::format("- … {} more; `rankwatch compare --json` has all\n",
                                  bullets_.size() - told);
      }
      text += line;
      ++told;
    }
    return text;
  }

 private:
  std::vector<Bullet> bullets_;
  std::map<std::string, size_t> positions_;
};

Bullet NewFailureBullet(const pb::Comparison::Item& item) {
  Bullet bullet{
      .subject = fmt::format("**{}** in {}", CodeSpan(CauseOf(item)), CodeSpan(SubjectOf(item)))};
  const auto add = [&](std::string_view words, const std::string& text) {
    if (!text.empty()) bullet.rest += fmt::format("\n  - {}{}", words, CodeSpan(text));
  };
  add("", Headline(item.summary(), 300));
  add("where: ", WhereText(item.where()));
  add("before: ", item.note());
  add("signature: ", item.signature());
  add("the baseline has that signature in ", item.known_in().empty() ? "" : item.known_in(0));
  add("entry: ", item.id().empty() || item.entry() == item.id() ? "" : item.entry());
  return bullet;
}

Bullet OtherChangeBullet(const pb::Comparison::Item& item) {
  const std::string gist = Headline(GistOf(item), 120);
  return {.subject = CodeSpan(SubjectOf(item)), .rest = gist.empty() ? "" : ": " + CodeSpan(gist)};
}

std::string ItemsMarkdown(const ComparedItems& items, const LabelMatrix& matrix, size_t most_bytes,
                          Bullet (*bullet_of)(const pb::Comparison::Item&)) {
  BulletList list;
  for (const pb::Comparison::Item* item : items) {
    list.Add(fmt::format("{}\n{}\n{}", item->signature(), item->entry(), item->id()), item->cell(),
             [&] { return bullet_of(*item); });
  }
  return list.Text(matrix, most_bytes);
}

std::string MatrixMarkdown(const LabelMatrix& matrix) {
  const std::vector<std::string> lines = matrix.Lines();
  std::string text;
  for (size_t told = 0; const std::string& line : lines) {
    if (text.size() + line.size() > kMatrixBytes) {
      if (told <= 2) return "The matrix is too wide for a comment.\n";
      return text + fmt::format("\n… {}\n", Counted(lines.size() - told, "more row"));
    }
    text += line;
    ++told;
  }
  return text;
}

std::string EnvironmentMarkdown(const pb::Comparison& comparison, const LabelMatrix& matrix) {
  BulletList list;
  for (const pb::Comparison::Difference& change : comparison.environment()) {
    list.Add({.subject = CodeSpan(PhraseOf(change))}, change.cell());
  }
  return list.Text(matrix, kRemarkBytes);
}

std::string CaveatsMarkdown(const pb::Comparison& comparison, const LabelMatrix& matrix) {
  BulletList list;
  for (int index = 0; const pb::Comparison::Cell& cell : comparison.cells()) {
    for (const pb::Problem& problem : cell.problems()) {
      const std::string entry = problem.entry().empty() ? "" : "entry " + problem.entry() + ": ";
      list.Add({"**Incomplete**", ": " + CodeSpan(entry + problem.summary())}, index);
    }
    for (const std::string& note : cell.notes())
      list.Add({"Note", ": " + PrintableLine(note)}, index);
    ++index;
  }
  return list.Text(matrix, kRemarkBytes);
}

}  // namespace

std::string ComparisonMarkdown(const pb::Comparison& comparison, const MatrixAxes& axes) {
  using Change = pb::Comparison::Change;
  const LabelMatrix matrix(comparison, axes);
  std::string text =
      fmt::format("### rankwatch: {}\n\n{}", ComparisonCounts(comparison), MatrixMarkdown(matrix));
  const auto add = [&](std::string_view title, const std::string& list) {
    if (!list.empty()) text += fmt::format("\n#### {}\n\n{}", title, list);
  };
  add("New failures", ItemsMarkdown(ItemsWith(comparison, Change::new_failure), matrix,
                                    kNewFailureBytes, NewFailureBullet));
  add("Changes in the environment", EnvironmentMarkdown(comparison, matrix));
  add("Not compared", CaveatsMarkdown(comparison, matrix));
  const auto fold = [&](Change::Value change, std::string_view title) {
    const ComparedItems items = ItemsWith(comparison, change);
    if (items.empty()) return;
    text +=
        fmt::format("\n<details><summary>{} ({})</summary>\n\n{}\n</details>\n", title,
                    items.size(), ItemsMarkdown(items, matrix, kFoldedBytes, OtherChangeBullet));
  };
  fold(Change::old_failure, "Old failures");
  fold(Change::flaky, "Flaky");
  fold(Change::waived, "Newly waived");
  fold(Change::not_run, "No longer run");
  fold(Change::fixed, "Fixed");
  fold(Change::removed, "Removed");
  return text;
}

}  // namespace rankwatch
