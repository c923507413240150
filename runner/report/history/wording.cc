#include "runner/report/history/wording.h"

#include <fmt/format.h>

#include <map>

#include "runner/text/counted.h"
#include "runner/text/phrases.h"

namespace rankwatch {

Heading HeadingOfItem(const pb::History::Item& item) {
  switch (item.status()) {
    case pb::History::Status::broken:
      return {"BROKEN", Tone::kBad};
    case pb::History::Status::intermittent:
      return {"INTERMITTENT", Tone::kWarning};
    case pb::History::Status::fixed:
      return {"FIXED", Tone::kGood};
    default:
      return item.has_slower() ? Heading{"SLOWER", Tone::kWarning}
                               : Heading{"PASSING", Tone::kGood};
  }
}

std::string RunPhrase(const pb::History::Run& run) {
  return fmt::format("{} ({})", run.run(),
                     run.labels().empty() ? run.started() : LabelsPhrase(run.labels()));
}

std::vector<std::string> FactsOfItem(const pb::History::Item& item) {
  using Status = pb::History::Status;
  std::vector<std::string> facts;
  const std::string since = "since " + RunPhrase(item.since());
  if (item.status() == Status::intermittent) {
    facts.push_back(fmt::format("in {} of {} ({:.0f}%), {}", item.failures(),
                                Counted(item.runs(), "run"),
                                std::max(1.0, 100.0 * item.failures() / item.runs()), since));
  } else if (item.status() != Status::passing) {
    facts.push_back(
        since + (item.has_last_good() ? "; it last passed in " + RunPhrase(item.last_good()) : ""));
  }
  for (const pb::History::Tie& tie : item.tied_to()) {
    facts.push_back(fmt::format("only with {} {}: in {} of {} with it, and in none of {} without",
                                tie.kind() == "gpu" ? "GPU" : tie.kind(), tie.value(),
                                item.failures(), Counted(tie.runs_with(), "run"),
                                tie.runs_without()));
  }
  if (item.has_slower()) {
    facts.push_back(
        fmt::format("slower: from {} to {}, since {}", SecondsPhrase(item.slower().before_s()),
                    SecondsPhrase(item.slower().now_s()), RunPhrase(item.slower().since())));
  }
  if (item.infrastructure_failures() > 0)
    facts.push_back("the infrastructure failed it in " +
                    Counted(item.infrastructure_failures(), "run"));
  if (!item.tests().empty())
    facts.push_back("in " + item.tests(0) + (item.tests_size() > 1 ? " and others" : ""));
  if (!item.summary().empty() && item.status() != Status::passing)
    facts.push_back(fmt::format("{}{}{}", item.waived() ? "waived: " : "",
                                item.cause().empty() ? "" : item.cause() + ": ", item.summary()));
  return facts;
}

std::string HistoryCounts(const pb::History& history) {
  using Status = pb::History::Status;
  std::map<Status::Value, int> counts;
  for (const pb::History::Item& test : history.tests()) ++counts[test.status()];
  std::vector<std::string> parts;
  for (const Status::Value status :
       {Status::broken, Status::intermittent, Status::fixed, Status::passing}) {
    if (counts.contains(status))
      parts.push_back(fmt::format("{} {}", counts.at(status), Status::Value_Name(status)));
  }
  std::string text = fmt::format("{}: {}", Counted(history.runs_size(), "run"),
                                 parts.empty() ? "no tests" : Joined(parts, ", "));
  if (const auto slower = std::ranges::count_if(history.tests(), &pb::History::Item::has_slower))
    text += fmt::format("; {} slower", slower);
  if (!history.needless_waivers().empty())
    text += fmt::format("; {} can go", Counted(history.needless_waivers_size(), "waiver"));
  if (!history.unread().empty())
    text += fmt::format("; {} could not be read", Counted(history.unread_size(), "run"));
  return text;
}

std::string NeedlessPhrase(const pb::WaiverAudit::Line& line) {
  using Line = pb::WaiverAudit::Line;
  static const std::map<Line::State, std::string_view> kReasons = {
      {Line::passes_again, "its tests pass again"},
      {Line::matches_nothing, "it matches nothing"},
      {Line::shadowed, "other lines apply instead"},
      {Line::signature_unseen, "its signature no longer comes"}};
  return fmt::format("{}: {}", WaiverPlace(line.waiver()), kReasons.at(line.state()));
}

}  // namespace rankwatch
