#include "runner/plan/lists/test_list.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>

#include "runner/plan/input/input_file.h"
#include "runner/plan/lists/test_db.h"
#include "runner/plan/lists/test_db_choice.h"
#include "runner/plan/yaml/yaml_file.h"
#include "runner/text/input_error.h"

namespace rankwatch {
namespace {

// A pipe has no extension.
bool IsTestDb(const std::filesystem::path& file, const std::string& text) {
  static const RE2 kBlock(R"((?m)^[ \t]*-[ \t]+(condition|tests)[ \t]*:)", RE2::Latin1);
  return file.extension() == ".yml" || file.extension() == ".yaml" ||
         RE2::PartialMatch(text, kBlock);
}

}  // namespace

std::vector<ListLine> ReadTestLists(const std::vector<std::filesystem::path>& files,
                                    const std::vector<std::string>& matches) {
  const TestDbChoice choice(matches);
  std::vector<ListLine> lines;
  std::vector<TestDbBlock> blocks;
  std::vector<std::string> names;
  for (const std::filesystem::path& file : files) {
    const std::string text = ReadInputFile(file);
    const std::string& name = names.emplace_back(file.string());
    if (!IsTestDb(file, text)) {
      std::ranges::move(ParseListLines(text, name), std::back_inserter(lines));
      continue;
    }
    for (TestDbBlock& block : ReadTestDb(ParseYaml(text, name))) {
      if (choice.Takes(block)) std::ranges::move(block.lines, std::back_inserter(lines));
      blocks.push_back(std::move(block));
    }
  }
  choice.Check(blocks);
  if (lines.empty()) throw InputError(fmt::format("{}: no test is listed", fmt::join(names, ", ")));
  return lines;
}

}  // namespace rankwatch
