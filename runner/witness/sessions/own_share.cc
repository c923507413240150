#include "runner/witness/sessions/own_share.h"

#include <fmt/format.h>

#include <vector>

#include "runner/schedule/sharing.h"
#include "runner/text/checksum.h"
#include "runner/waiver/test_filter.h"

namespace rankwatch {

OwnShare ShareOf(const pb::WorkerSpec& spec, const std::set<std::string>& ids) {
  // Waivers and requirements may differ from machine to machine, and `only` from launch to launch.
  pb::Sieve rules;
  *rules.mutable_filters() = spec.sieve().filters();
  const TestFilter filter(rules, pb::Entry());
  const pb::Timings& timings = spec.entry().timings();

  OwnShare share;
  std::vector<std::string> own(ids.begin(), ids.end());
  const auto keep = [&](const pb::Part& part, bool of_shards) {
    if (part.count() < 2) return;
    Sharing sharing{.timings = timings,
                    .parts = part.count(),
                    .runs = std::bind_front(&TestFilter::Selects, &filter)};
    if (of_shards)
      sharing.loads_s.assign(timings.shard_loads_s().begin(), timings.shard_loads_s().end());
    const std::vector<int> parts = PartsOfTests(own, sharing);
    std::string division;
    for (size_t place = 0; std::string & id : std::exchange(own, {})) {
      // Parameters may be named by an address, which is another in each process.
      division += fmt::format("{} {}\n", parts[place], id.substr(0, id.find('[')));
      if (parts[place++] == part.index()) {
        own.push_back(std::move(id));
      } else {
        share.left_out.insert(std::move(id));
      }
    }
    if (of_shards) share.checksum = ChecksumText(division);
  };
  keep(spec.entry().shard(), true);
  keep(spec.selection().part(), false);
  return share;
}

}  // namespace rankwatch
