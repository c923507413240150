#include "runner/witness/model/transcript.h"

#include <gtest/gtest.h>

#include <random>

namespace rankwatch {
namespace {

TEST(Transcript, GivesEveryByteOnceAndKeepsTheEnd) {
  std::mt19937 random(1);
  Transcript transcript;
  std::string written;
  std::string given;
  for (int step = 0; step < 400; ++step) {
    std::string bytes(random() % 40'000, static_cast<char>('a' + (step % 26)));
    if (step % 50 < 40 && !bytes.empty()) bytes[random() % bytes.size()] = '\n';
    written += bytes;
    given += transcript.Append(bytes);
    ASSERT_LE(written.size() - given.size(), 2 * Transcript::kKept);
    ASSERT_GE(transcript.Tail().size(), std::min(written.size(), Transcript::kKept));
    ASSERT_LE(transcript.Tail().size(), 9 * Transcript::kKept);
    ASSERT_TRUE(written.ends_with(transcript.Tail()));
  }
  given += transcript.Append("\n");
  EXPECT_TRUE(given == written + "\n");
}

TEST(Transcript, ForgettingTheTailKeepsTheLineWhole) {
  Transcript transcript;
  EXPECT_EQ(transcript.Append("one\ntw"), "one\n");
  transcript.ForgetTail();
  EXPECT_EQ(transcript.Append("o\nthr"), "two\n");
  EXPECT_EQ(transcript.Tail(), "o\nthr");
}

}  // namespace
}  // namespace rankwatch
