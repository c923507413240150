#include "runner/plan/input/shell_words.h"

#include <gmock/gmock.h>

#include "tests/unit/plan/input_folder.h"

namespace rankwatch {
namespace {

using testing::HasSubstr;
using Words = std::vector<std::string>;

std::string WhyNot(const char* line) {
  return Refusal([&] { SplitShellWords(line); });
}

TEST(ShellWords, FollowQuotesAndBackslashes) {
  EXPECT_EQ(SplitShellWords(R"sh( a -k "x or (y)" 'p | \q' r\ s '' t"u"'v' )sh"),
            (Words{"a", "-k", "x or (y)", R"(p | \q)", "r s", "", "tuv"}));
  EXPECT_EQ(SplitShellWords(R"(a "\"\$\n" \;)"), (Words{"a", R"("$\n)", ";"}));
}

TEST(ShellWords, ExpandNothing) {
  EXPECT_EQ(SplitShellWords("a $HOME ~ *.py B=1"), (Words{"a", "$HOME", "~", "*.py", "B=1"}));
}

TEST(ShellWords, DropCommentsAndContinuedLineEnds) {
  EXPECT_EQ(SplitShellWords("# why\na \\\n  b#c # d; e\n"), (Words{"a", "b#c"}));
}

TEST(ShellWords, RefuseWhatNeedsAShell) {
  EXPECT_THAT(WhyNot("a && b"), HasSubstr("operator '&&'"));
  EXPECT_THAT(WhyNot("a 2>log"), HasSubstr("operator '>'"));
  EXPECT_THAT(WhyNot("a|b"), HasSubstr("[sh, -c, "));
  EXPECT_THAT(WhyNot("a $(b)"), HasSubstr("operator '('"));
  EXPECT_THAT(WhyNot("a\nb"), HasSubstr("a second line"));
  EXPECT_THAT(WhyNot("A=1 b"), HasSubstr("`env:`"));
  EXPECT_THAT(WhyNot("a 'b"), HasSubstr("never closed"));
}

}  // namespace
}  // namespace rankwatch
