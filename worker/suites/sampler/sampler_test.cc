// Single draws, against known answers and against the reference.

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>
#include <span>
#include <stdexcept>

#include "worker/suites/sampler/bell_numbers.h"
#include "worker/suites/sampler/kernel_fixture.h"
#include "worker/suites/sampler/kernels/philox.h"
#include "worker/suites/sampler/reference_sampler.h"
#include "worker/suites/sampler/sampling.h"

namespace rankwatch::suites {
namespace {

using testing::ElementsAre;

constexpr float kMasked = -INFINITY;
constexpr double kDrawRounding = 1e-5;

// Checks what was kept, and that the token is the one on which the row's random number falls.
void ExpectReferenceDraw(const ReferenceSampler& reference, const SamplingRow& row,
                         const Draw& draw) {
  SCOPED_TRACE(fmt::format("temperature {}, top_k {}, top_p {}, min_p {}, seed {}", row.temperature,
                           row.top_k, row.top_p, row.min_p, row.seed));
  ASSERT_GE(draw.kept, reference.Kept(row, -kDrawRounding));
  ASSERT_LE(draw.kept, reference.Kept(row, kDrawRounding));
  const int place = std::ranges::find(reference.tokens(), draw.token) - reference.tokens().begin();
  ASSERT_LT(place, draw.kept) << "token " << draw.token << " should have been filtered out";

  const std::vector<double> chances = reference.Probabilities(row, draw.kept);
  EXPECT_NEAR(draw.probability, chances[place], chances[place] * kDrawRounding);
  const double before = std::accumulate(chances.begin(), chances.begin() + place, 0.0);
  EXPECT_NEAR(UniformNumber(row.seed, row.offset), before + chances[place] / 2,
              chances[place] / 2 + kDrawRounding);
}

// Each filter alone and with the others, with a seed and an offset for each row.
std::vector<SamplingRow> MixedRows(int logits_rows) {
  std::vector<SamplingRow> rows = {
      {},
      {.temperature = 0},
      {.temperature = 0.3},
      {.temperature = 2.5},
      {.top_k = 2},
      {.top_k = 50},
      {.top_k = 100000},
      {.top_p = 0.1},
      {.top_p = 0.9},
      {.temperature = 1.7, .top_p = 0.999},
      {.min_p = 0.05},
      {.temperature = 0.6, .min_p = 0.001},
      {.top_k = 20, .top_p = 0.7},
      {.temperature = 3, .top_p = 0.8, .min_p = 0.2},
      {.temperature = 1.3, .top_k = 1000, .top_p = 0.95, .min_p = 0.01},
  };
  for (int index = 0; SamplingRow & row : rows) {
    row.seed = 0x9E3779B97F4A7C15 * (index + 1);
    row.offset = 0x100000001 * index;
    row.logits_row = index++ % logits_rows;
  }
  return rows;
}

class Sampler : public KernelFixture {
 protected:
  // The tokens that come up in 200 draws, which must be as many as were kept.
  std::set<int> Reachable(const std::vector<float>& logits, const SamplingRow& row) {
    std::vector<SamplingRow> rows(200, row);
    for (int seed = 0; SamplingRow & each : rows) each.seed = seed++;
    const std::vector<Draw> draws = SampleTokens(backend(), logits, std::ssize(logits), rows);
    std::set<int> tokens;
    for (const Draw& draw : draws) tokens.insert(draw.token);
    EXPECT_EQ(draws[0].kept, std::ssize(tokens));
    return tokens;
  }

  void ExpectReferenceDraws(const std::vector<float>& logits, int vocabulary) {
    SCOPED_TRACE(fmt::format("a vocabulary of {}", vocabulary));
    std::vector<ReferenceSampler> references;
    for (int start = 0; start < std::ssize(logits); start += vocabulary) {
      references.emplace_back(std::span(logits).subspan(start, vocabulary));
    }
    const std::vector<SamplingRow> rows = MixedRows(std::ssize(references));
    const std::vector<Draw> draws = SampleTokens(backend(), logits, vocabulary, rows);
    for (int i = 0; i < std::ssize(rows); ++i) {
      ExpectReferenceDraw(references[rows[i].logits_row], rows[i], draws[i]);
    }
  }
};

// The likeliest tokens are 2, 0, 3 and 1.
std::vector<float> FourLogits() {
  return {std::log(0.3F), std::log(0.1F), std::log(0.4F), std::log(0.2F)};
}

TEST_P(Sampler, EachGreedySettingTakesTheFirstOfTheBest) {
  const std::vector<float> logits = {1, 2.5, -3, 2.5, 2.4};
  EXPECT_THAT(Reachable(logits, {.temperature = 0}), ElementsAre(1));
  EXPECT_THAT(Reachable(logits, {.top_k = 1}), ElementsAre(1));
  EXPECT_THAT(Reachable(logits, {.top_p = 0}), ElementsAre(1));
  EXPECT_THAT(Reachable(logits, {.min_p = 1}), ElementsAre(1));
}

TEST_P(Sampler, TopKKeepsTheLikeliest) {
  EXPECT_THAT(Reachable(FourLogits(), {.top_k = 2}), ElementsAre(0, 2));
  EXPECT_THAT(Reachable(FourLogits(), {.top_k = 3}), ElementsAre(0, 2, 3));
  EXPECT_THAT(Reachable(FourLogits(), {.top_k = 9}), ElementsAre(0, 1, 2, 3));
}

TEST_P(Sampler, TopPKeepsTheSmallestSetThatReachesIt) {
  EXPECT_THAT(Reachable(FourLogits(), {.top_p = 1e-30}), ElementsAre(2));
  EXPECT_THAT(Reachable(FourLogits(), {.top_p = 0.69}), ElementsAre(0, 2));
  EXPECT_THAT(Reachable(FourLogits(), {.top_p = 0.71}), ElementsAre(0, 2, 3));
  EXPECT_THAT(Reachable({7, 7, 7, 7}, {.top_p = 0.5}), ElementsAre(0, 1));
}

TEST_P(Sampler, TopPIsAShareOfWhatTopKLeft) {
  EXPECT_THAT(Reachable(FourLogits(), {.top_k = 3, .top_p = 0.75}), ElementsAre(0, 2));
}

TEST_P(Sampler, MinPIsAShareOfTheLikeliest) {
  EXPECT_THAT(Reachable(FourLogits(), {.min_p = 0.49}), ElementsAre(0, 2, 3));
  EXPECT_THAT(Reachable(FourLogits(), {.min_p = 0.51}), ElementsAre(0, 2));
  EXPECT_THAT(Reachable(FourLogits(), {.temperature = 2, .min_p = 0.51}), ElementsAre(0, 2, 3));
}

TEST_P(Sampler, TiesGoToTheLowerToken) {
  EXPECT_THAT(Reachable({1, 1, 2, 1, 1}, {.top_k = 3}), ElementsAre(0, 1, 2));
  EXPECT_THAT(Reachable({-0.0F, -0.0F, 0.0F}, {.top_k = 2}), ElementsAre(0, 1));
  std::vector<float> coarse = BellNumbers(2 * 700, 1.5, 1);
  for (float& logit : coarse) logit = std::round(logit);
  ExpectReferenceDraws(coarse, 700);
}

TEST_P(Sampler, MaskedTokensAreNeverDrawn) {
  const std::vector<float> logits = {kMasked, -5, NAN, -5.5, kMasked};
  EXPECT_THAT(Reachable(logits, {.temperature = 1e30}), ElementsAre(1, 3));
  EXPECT_THAT(Reachable(logits, {.top_k = 4}), ElementsAre(1, 3));
  EXPECT_THAT(Reachable(logits, {.temperature = 0}), ElementsAre(1));
  EXPECT_THAT(SampleTokens(backend(), {kMasked, NAN}, 2, {{}}), ElementsAre(Draw{}));
  std::vector<float> sparse = BellNumbers(2 * 600, 2, 2);
  for (int token = 0; token < std::ssize(sparse); ++token) {
    if (token % 17 != 3) sparse[token] = kMasked;
  }
  ExpectReferenceDraws(sparse, 600);
}

TEST_P(Sampler, ExtremeNumbersDoNotOverflow) {
  EXPECT_THAT(Reachable({-3e38, 3e38, 3e38}, {.top_p = 0.9}), ElementsAre(1, 2));
  EXPECT_THAT(Reachable({3e38, INFINITY, 0}, {.top_p = 0.9}), ElementsAre(1));
  EXPECT_THAT(Reachable(FourLogits(), {.temperature = 1e-40, .min_p = 1e-30}), ElementsAre(2));
}

TEST_P(Sampler, ARowDoesNotDependOnItsBatch) {
  const std::vector<float> logits = BellNumbers(3 * 300, 2, 3);
  const std::vector<SamplingRow> rows = MixedRows(3);
  const std::vector<Draw> together = SampleTokens(backend(), logits, 300, rows);
  for (int i = 0; i < std::ssize(rows); ++i) {
    EXPECT_THAT(SampleTokens(backend(), logits, 300, {rows[i]}), ElementsAre(together[i]));
  }
}

TEST_P(Sampler, MatchesTheReferenceAroundTheSizesOfWarpsAndBlocks) {
  for (const int vocabulary : {1, 2, 31, 32, 33, 255, 256, 257, 1025}) {
    ExpectReferenceDraws(BellNumbers(4 * vocabulary, 2, vocabulary), vocabulary);
  }
}

TEST_P(Sampler, MatchesTheReferenceOnLargeVocabularies) {
  for (const int vocabulary : {32000, 50257, 131072}) {
    ExpectReferenceDraws(BellNumbers(2 * vocabulary, 3, vocabulary), vocabulary);
  }
  ExpectReferenceDraws(std::vector<float>(131072, -1.25), 131072);
}

RANKWATCH_ON_EACH_KERNEL_BACKEND(Sampler);

TEST(SamplerLogic, TheGeneratorIsPhilox) { EXPECT_EQ(Philox(0, 0), 0x6627E8D5E169C58D); }

TEST(SamplerLogic, AParameterOutOfRangeIsNamedWithItsRow) {
  const auto refuses = [](const SamplingRow& row, const char* words) {
    const auto validate = [&] { ValidateSampling(10, 1, {{}, row}); };
    EXPECT_THAT(validate, testing::ThrowsMessage<std::invalid_argument>(testing::HasSubstr(words)));
  };
  refuses({.temperature = -1}, "row 1: temperature is -1");
  refuses({.temperature = NAN}, "row 1: temperature is nan");
  refuses({.top_k = -2}, "row 1: top_k is -2");
  refuses({.top_p = 1.5}, "row 1: top_p is 1.5");
  refuses({.min_p = -0.5}, "row 1: min_p is -0.5");
  refuses({.logits_row = 1}, "row 1: logits_row is 1");
}

}  // namespace
}  // namespace rankwatch::suites
