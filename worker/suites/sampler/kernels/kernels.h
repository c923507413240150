// The arguments of each kernel. Their pointers lead into the memory of the backend that runs it.
#pragma once

#include <cstdint>
#include <variant>

// Marks code that nvcc compiles for the device, and the C++ compiler for the host.
#ifdef __CUDACC__
#define RANKWATCH_KERNEL_CODE __device__
#else
#define RANKWATCH_KERNEL_CODE
#endif

namespace rankwatch::suites {

constexpr int kMostTokens = 1 << 18;  // In a vocabulary.
constexpr int kMostBeams = 64;
constexpr int kHeadSize = 16;

// How to draw one token. The filters apply in the order of the fields. Among equal logits the lower
// token comes first. A temperature of 0, top-k 1, top-p 0 and min-p 1 each mean greedy.
struct SamplingRow {
  float temperature = 1;
  int top_k = 0;    // 0 keeps all.
  float top_p = 1;  // Keeps the smallest set that has this share of what top-k has left.
  float min_p = 0;  // Keeps what is at least this share as likely as the likeliest token.
  std::uint64_t seed = 0;
  std::uint64_t offset = 0;  // Which number of the seed's stream to use.
  int logits_row = 0;        // Several rows may draw from the same logits.
};

struct Draw {
  int token = -1;         // -1 if every logit is masked, by -inf or NaN.
  int kept = 0;           // How many tokens the filters left.
  float probability = 0;  // Of the token, among those.

  bool operator==(const Draw&) const = default;
};

// One team for each row.
struct SampleKernel {
  const float* logits;  // [logits row][token]
  int vocabulary;
  const SamplingRow* rows;
  Draw* draws;
};

// A language model of one attention head.
struct ModelView {
  int vocabulary;
  const float* embeddings;   // [token][kHeadSize]
  const float* positions;    // [position][kHeadSize]
  const float* projections;  // [query, key or value][kHeadSize][kHeadSize]
  const float* outputs;      // [token][kHeadSize]
};

// One request's beams, and their part of the KV cache. A beam writes a token and its KV entry into
// its own row, and neither ever moves. When beams are reordered, only the indirection table is: it
// names, for each position of a beam's history, the row that holds it.
struct BeamsView {
  float* pool;  // [block][token in it][key or value][kHeadSize]
  int tokens_per_block;
  const int* block_table;  // [row][position / tokens_per_block]
  int blocks_per_row;
  int* tokens;                     // [row][position]
  const int* indirection;          // [beam][position]
  const float* log_probabilities;  // [beam]
  int capacity;                    // Positions in a row.
  int prompt_length;
  int length;     // Of each beam, with the prompt.
  int count;      // Of beams.
  int end_token;  // Or -1.
};

// Writes the KV entries of the positions from `first` on. One team for each beam and position.
struct AppendKernel {
  ModelView model;
  BeamsView beams;
  int first;
};

// Gives each beam's log-probability with each next token. One team for each beam.
struct ScoreKernel {
  ModelView model;
  BeamsView beams;
  float* attention;   // [beam][position], to work in.
  float* candidates;  // [beam][token]
};

// Makes the best `width` candidates the next beams, best first. One team.
struct SelectKernel {
  BeamsView beams;
  int vocabulary;
  const float* candidates;
  int width;
  int* next_indirection;
  float* next_log_probabilities;
};

using Kernel = std::variant<SampleKernel, AppendKernel, ScoreKernel, SelectKernel>;

}  // namespace rankwatch::suites
