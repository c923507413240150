#include "worker/suites/sampler/reference_beams.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>
#include <tuple>
#include <utility>

#include "worker/suites/sampler/kernels/kernels.h"

namespace rankwatch::suites {
namespace {

using HeadVector = std::array<double, kHeadSize>;
enum Projection { kToQuery, kToKey, kToValue };

double RowTimes(const std::vector<float>& matrix, int row, const HeadVector& vector) {
  return std::inner_product(vector.begin(), vector.end(), &matrix[row * kHeadSize], 0.0);
}

HeadVector InputAt(const ModelWeights& model, const std::vector<int>& tokens, int position) {
  HeadVector input;
  for (int i = 0; i < kHeadSize; ++i) {
    input[i] = double{model.embeddings[tokens[position] * kHeadSize + i]} +
               model.positions[position * kHeadSize + i];
  }
  return input;
}

HeadVector Project(const ModelWeights& model, Projection projection, const HeadVector& input) {
  HeadVector result;
  for (int i = 0; i < kHeadSize; ++i) {
    result[i] = RowTimes(model.projections, projection * kHeadSize + i, input);
  }
  return result;
}

std::vector<double> NextLogProbabilities(const ModelWeights& model,
                                         const std::vector<int>& tokens) {
  HeadVector hidden = InputAt(model, tokens, std::ssize(tokens) - 1);
  const HeadVector query = Project(model, kToQuery, hidden);
  HeadVector attended{};
  double weights = 0;
  for (int position = 0; position < std::ssize(tokens); ++position) {
    const HeadVector input = InputAt(model, tokens, position);
    const HeadVector key = Project(model, kToKey, input);
    const HeadVector value = Project(model, kToValue, input);
    const double match = std::inner_product(query.begin(), query.end(), key.begin(), 0.0);
    const double weight = std::exp(match / std::sqrt(kHeadSize));
    for (int i = 0; i < kHeadSize; ++i) attended[i] += weight * value[i];
    weights += weight;
  }
  for (int i = 0; i < kHeadSize; ++i) hidden[i] += attended[i] / weights;

  std::vector<double> logits(model.vocabulary);
  double sum = 0;
  for (int token = 0; token < model.vocabulary; ++token) {
    logits[token] = RowTimes(model.outputs, token, hidden);
    sum += std::exp(logits[token]);
  }
  const double log_sum = std::log(sum);
  for (double& logit : logits) logit -= log_sum;
  return logits;
}

struct Continuation {
  double cost;  // Minus the log-probability.
  int parent;
  int token;

  bool operator<(const Continuation& other) const {
    return std::tie(cost, parent, token) < std::tie(other.cost, other.parent, other.token);
  }
};

bool HasEnded(const Beam& beam, const BeamRequest& request) {
  return beam.tokens.size() > request.prompt.size() && beam.tokens.back() == request.end_token;
}

std::vector<Continuation> ContinuationsOf(const ModelWeights& model, const BeamRequest& request,
                                          const std::vector<Beam>& beams) {
  std::vector<Continuation> all;
  for (int parent = 0; parent < std::ssize(beams); ++parent) {
    const Beam& beam = beams[parent];
    if (HasEnded(beam, request)) {
      all.push_back({-beam.log_probability, parent, request.end_token});
      continue;
    }
    for (int token = 0; const double next : NextLogProbabilities(model, beam.tokens)) {
      all.push_back({-(beam.log_probability + next), parent, token++});
    }
  }
  return all;
}

}  // namespace

ReferenceBeams SearchByTheBook(const ModelWeights& model, const BeamRequest& request) {
  ReferenceBeams search{.margin = std::numeric_limits<double>::infinity()};
  std::vector<Beam> beams = {{request.prompt, std::vector<int>(request.prompt.size(), 0), 0}};
  const auto has_ended = [&](const Beam& beam) { return HasEnded(beam, request); };
  while (std::ssize(search.steps) < request.new_tokens && !std::ranges::all_of(beams, has_ended)) {
    std::vector<Continuation> all = ContinuationsOf(model, request, beams);
    const int ranked = std::min<int>(request.width + 1, all.size());
    std::partial_sort(all.begin(), all.begin() + ranked, all.end());
    for (int place = 1; place < ranked; ++place) {
      const double gap = all[place].cost - all[place - 1].cost;
      if (gap > 0) search.margin = std::min(search.margin, gap);
    }
    std::vector<Beam> next;
    for (int place = 0; place < request.width; ++place) {
      Beam& beam = next.emplace_back(beams[all[place].parent]);
      beam.tokens.push_back(all[place].token);
      beam.indirection.push_back(place);
      beam.log_probability = -all[place].cost;
    }
    beams = std::move(next);
    search.steps.push_back(beams);
  }
  return search;
}

}  // namespace rankwatch::suites
