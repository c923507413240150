#include "runner/witness/sources/python/handler_search.h"

#include <re2/re2.h>

#include <ranges>
#include <string>
#include <vector>

namespace rankwatch {

namespace {

struct SourceLine {
  int number = 0;
  size_t indent = 0;
  std::string_view code;

  bool Is(const LazyRE2& keyword) const {
    return RE2::PartialMatch({code.data(), code.size()}, *keyword);
  }
};

// Without those that are empty or comments, and those that close a bracket of the line before.
std::vector<SourceLine> CodeOf(std::string_view source) {
  std::vector<SourceLine> lines;
  for (int number = 0; const auto piece : std::views::split(source, '\n')) {
    const std::string_view text(piece.begin(), piece.end());
    const size_t indent = text.find_first_not_of(" \t\r");
    ++number;
    if (indent != std::string_view::npos &&
        std::string_view("#)]}").find(text[indent]) == std::string_view::npos)
      lines.push_back({number, indent, text.substr(indent)});
  }
  return lines;
}

// The statements that hold the line at `position`, innermost first, up to its function.
std::vector<size_t> HoldersOf(const std::vector<SourceLine>& lines, size_t position) {
  static const LazyRE2 kFunction = {R"(^(async +)?def\b)"};
  std::vector<size_t> holders = {position};
  for (size_t above = position; above-- > 0 && !lines[holders.back()].Is(kFunction);) {
    if (lines[above].indent < lines[holders.back()].indent) holders.push_back(above);
  }
  return holders;
}

// The clauses of the `try` at `position`, with their text.
pb::Handler ClausesOf(const std::vector<SourceLine>& lines, size_t position, std::string& text) {
  static const LazyRE2 kClause = {R"(^(except|else|finally)\b)"};
  pb::Handler handler;
  for (const SourceLine& line : lines | std::views::drop(position + 1)) {
    const bool is_clause = line.indent == lines[position].indent && line.Is(kClause);
    if (line.indent <= lines[position].indent && !is_clause) break;
    if (is_clause && handler.first_line() == 0) handler.set_first_line(line.number);
    if (handler.first_line() == 0) continue;
    handler.set_last_line(line.number);
    text.append(line.code).push_back('\n');
  }
  return handler;
}

// Whether nothing but waiting and a plain exit follows the statement at `position` in its function.
// The handler's lines are then extended over that.
bool EndsWork(const std::vector<SourceLine>& lines, size_t position, pb::Handler& handler) {
  static const LazyRE2 kIdle = {
      R"(^(while (True|1) *: *)?((\w+\.)*(\w*Event\(\)\.)?(sleep|pause|wait)\(.*|return *|pass *|(\w+\.)?_?exit\(\w*\) *|)(#.*)?\r?$)"};
  static const LazyRE2 kScope = {R"(^((async +)?def|class)\b|^@|^(elif|else)\b)"};
  const SourceLine& top = lines[HoldersOf(lines, position).back()];
  int last = handler.last_line();
  for (const SourceLine& line : lines | std::views::drop(position + 1)) {
    if (line.number <= last) continue;
    if (line.indent <= top.indent && top.Is(kScope)) break;
    if (line.indent < lines[position].indent && line.Is(kScope)) break;
    if (!line.Is(kIdle)) return false;
    last = line.number;
  }
  handler.set_last_line(last);
  return true;
}

}  // namespace

std::optional<pb::Handler> FindHandler(std::string_view source, int line, bool must_print) {
  static const LazyRE2 kTry = {R"(^try *:)"};
  static const LazyRE2 kLoop = {R"(^(async +)?(for|while)\b)"};
  static const LazyRE2 kPrints = {R"(_exc(eption)?\(|\.exception\(|exc_info|traceback)"};
  static const LazyRE2 kEnds = {R"((?m)^raise\b|(\b|_)(exit|kill|killpg|send_signal|[aA]bort)\()"};
  static const LazyRE2 kLeavesLoop = {R"((?m)^(break|return)\b)"};
  const std::vector<SourceLine> lines = CodeOf(source);
  const auto start = std::ranges::lower_bound(lines, line, {}, &SourceLine::number);
  if (start == lines.end()) return std::nullopt;
  const std::vector<size_t> holders = HoldersOf(lines, start - lines.begin());
  for (auto holder = holders.begin(); holder != holders.end(); ++holder) {
    if (!lines[*holder].Is(kTry)) continue;
    std::string text;
    pb::Handler handler = ClausesOf(lines, *holder, text);
    if (!text.starts_with("except") || (must_print && !RE2::PartialMatch(text, *kPrints))) continue;
    const bool has_loop =
        std::any_of(holder, holders.end(), [&](size_t above) { return lines[above].Is(kLoop); });
    handler.set_ends_process(RE2::PartialMatch(text, *kEnds));
    handler.set_in_loop(has_loop && !handler.ends_process() &&
                        !RE2::PartialMatch(text, *kLeavesLoop));
    handler.set_ends_work(!has_loop && EndsWork(lines, *holder, handler));
    return handler;
  }
  return std::nullopt;
}

}  // namespace rankwatch
