// Short ways to write agents and demands.
#pragma once

#include <string>

#include "runner/schedule/gang.h"

namespace rankwatch {

inline AgentOffer Offer(const std::string& host, int gpus = 0, int first_gpu = 0) {
  AgentOffer offer{.host = host};
  for (int i = 0; i < gpus; ++i) offer.gpus.push_back(std::to_string(first_gpu + i));
  return offer;
}

inline Demand Gang(int ranks, pb::GpuNeed::Kind kind = pb::GpuNeed::UNMANAGED) {
  Demand demand{.ranks = ranks};
  demand.gpus.set_kind(kind);
  return demand;
}

inline Demand GpuGang(int ranks, int gpus_each, double duration_s = 0) {
  Demand demand = Gang(ranks, pb::GpuNeed::COUNT);
  demand.gpus.set_count(gpus_each);
  demand.expected_duration_s = duration_s;
  return demand;
}

}  // namespace rankwatch
