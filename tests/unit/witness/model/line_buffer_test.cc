#include "runner/witness/model/line_buffer.h"

#include <gtest/gtest.h>

#include <random>

namespace rankwatch {
namespace {

TEST(LineBuffer, GivesEveryByteOnceAndKeepsTheEnd) {
  std::mt19937 random(1);
  LineBuffer line_buffer;
  std::string written;
  std::string given;
  for (int step = 0; step < 400; ++step) {
    std::string bytes(random() % 40'000, static_cast<char>('a' + (step % 26)));
    if (step % 50 < 40 && !bytes.empty()) bytes[random() % bytes.size()] = '\n';
    written += bytes;
    given += line_buffer.Append(bytes);
    ASSERT_LE(written.size() - given.size(), 2 * LineBuffer::kKept);
    ASSERT_GE(line_buffer.Tail().size(), std::min(written.size(), LineBuffer::kKept));
    ASSERT_LE(line_buffer.Tail().size(), 9 * LineBuffer::kKept);
    ASSERT_TRUE(written.ends_with(line_buffer.Tail()));
  }
  given += line_buffer.Append("\n");
  EXPECT_TRUE(given == written + "\n");
}

TEST(LineBuffer, ForgettingTheTailKeepsTheLineWhole) {
  LineBuffer line_buffer;
  EXPECT_EQ(line_buffer.Append("one\ntw"), "one\n");
  line_buffer.ForgetTail();
  EXPECT_EQ(line_buffer.Append("o\nthr"), "two\n");
  EXPECT_EQ(line_buffer.Tail(), "o\nthr");
}

}  // namespace
}  // namespace rankwatch
