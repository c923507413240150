#include "runner/report/text/printable.h"

#include <gtest/gtest.h>

namespace rankwatch {
namespace {

TEST(Printable, KeepsText) { EXPECT_EQ(Printable("a\tcafé ← 😀\n"), "a\tcafé ← 😀\n"); }

TEST(Printable, DropsTerminalSequences) {
  EXPECT_EQ(Printable("\x1b[1;31mred\x1b(B\x1b[m \x1b]0;title\a\x1b]8;;url\x1b\\x"), "red x");
}

TEST(Printable, EndsALineAtACarriageReturn) { EXPECT_EQ(Printable("a\r\nb\rc"), "a\nb\nc"); }

TEST(Printable, ReplacesWhatTerminalsObeyOrXmlRefuses) {
  for (const std::string_view bad : {"\x1b", "\b", "\x7f", "\u009b", "\u202e\u202c", "\ufffe",
                                     "\uffff", "\xff", "\xed\xa0\x80"}) {
    EXPECT_EQ(Printable(bad).find_first_not_of("\uFFFD"), std::string::npos);
  }
  EXPECT_EQ(Printable(std::string("a\0b", 3)), "a\uFFFDb");
}

TEST(Printable, MarksEveryCut) {
  EXPECT_EQ(Headline("\n \nabcdef\ng", 3), "abc…");
  EXPECT_EQ(FirstLines("a\nb\nc\n\n", 2), "a\nb\n… 1 more line");
  EXPECT_EQ(LastLines("a\nb\nc\nd\n", 2), "… 2 earlier lines\nc\nd");
  EXPECT_EQ(LastLines("a\nb\nc\n", 2), "… 1 earlier line\nb\nc");
  EXPECT_EQ(LastLines("a\nb\n", 2), "a\nb");
  EXPECT_EQ(LastLines("\n", 2), "");
}

}  // namespace
}  // namespace rankwatch
