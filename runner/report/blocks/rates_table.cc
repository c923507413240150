#include "runner/report/blocks/rates_table.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "runner/report/model/recurrence.h"
#include "runner/report/text/block.h"
#include "runner/report/text/printable.h"
#include "runner/report/text/wording.h"
#include "runner/text/counted.h"

namespace rankwatch {

std::string RatePercent(double rate) {
  if (rate <= 0 || rate >= 1) return rate <= 0 ? "0%" : "100%";
  const int of_failures = 1 - static_cast<int>(std::floor(std::log10(100 * rate)));
  const int of_passes = -static_cast<int>(std::floor(std::log10(100 * (1 - rate))));
  return fmt::format("{:.{}f}%", 100 * rate, std::max({1, of_failures, of_passes}));
}

std::string RateInterval(const pb::FailureRates::Rate& rate) {
  return fmt::format("{} to {}", RatePercent(rate.low()), RatePercent(rate.high()));
}

std::string RedRoundsPhrase(const pb::FailureRates& rates) {
  const pb::FailureRates::Rate& red = rates.red();
  if (rates.rounds() == 0) return "no round was completed";
  if (red.failures() == 0) {
    return fmt::format("0 of {} red: the rate is below {}, with 95% confidence",
                       Counted(rates.rounds(), "round"), RatePercent(red.high()));
  }
  return fmt::format("{} of {} red: {} (95% interval {})", red.failures(),
                     Counted(rates.rounds(), "round"), RatePercent(red.rate()), RateInterval(red));
}

std::string RatesTable(const pb::FailureRates& rates, Style style) {
  constexpr int kMostKinds = 10;
  constexpr std::string_view kRow = "  {:<9}  {:>6}  {:>7}  {:<17}  {}";
  const Tone tone = rates.red().failures() > 0 ? Tone::kBad : Tone::kGood;
  std::string text = HeadedLine({"STRESS", rates.rounds() > 0 ? tone : Tone::kWarning},
                                rates.entry(), RedRoundsPhrase(rates), style);
  if (rates.kinds().empty()) return text;
  text += Paint(fmt::format(kRow, "signature", "rounds", "rate", "95% interval", "test"),
                Tone::kQuiet, style) +
          "\n";
  for (int count = 0; const pb::FailureRates::Rate& kind : rates.kinds()) {
    if (++count > kMostKinds) {
      return text + fmt::format("  … {} more in report.json\n", rates.kinds_size() - kMostKinds);
    }
    const std::string test = kind.test().empty() ? "none" : PrintableLine(kind.test());
    text += fmt::format(kRow, kind.signature().empty() ? "none" : PrintableLine(kind.signature()),
                        kind.failures(), RatePercent(kind.rate()), RateInterval(kind),
                        kind.waived() ? test + " (waived)" : test);
    std::vector<std::string> parts;
    if (!kind.rounds().empty()) {
      parts.push_back(RoundsPhrase({kind.rounds().begin(), kind.rounds().end()}, kind.failures()));
    }
    if (!kind.summary().empty()) parts.push_back(Headline(kind.summary()));
    text += parts.empty() ? "\n" : fmt::format("\n{:13}{}\n", "", Joined(parts, ": "));
  }
  return text;
}

}  // namespace rankwatch
