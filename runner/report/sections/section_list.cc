#include "runner/report/sections/section_list.h"

#include <array>

#include "runner/report/sections/collective_sections.h"
#include "runner/report/sections/gpu_memory_section.h"
#include "runner/report/sections/kv_sections.h"
#include "runner/report/sections/nccl_sections.h"
#include "runner/report/sections/test_sections.h"
#include "runner/report/sections/wait_sections.h"

namespace rankwatch {

std::vector<Section> SectionsOf(const pb::Finding& finding, Detail detail) {
  constexpr std::array kSections = {
      InfrastructureSection, HistorySection,     WaitChainSection,     NcclSection,
      LibrariesSection,      GpuMemorySection,   KvAllocationsSection, KvTotalsSection,
      KvEventsSection,       CollectivesSection, MarksSection,         FollowersSection,
  };
  std::vector<Section> sections;
  sections.reserve(kSections.size());
  for (const auto section_of : kSections) sections.push_back(section_of(finding, detail));
  return sections;
}

}  // namespace rankwatch
