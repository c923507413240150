// Files as editors, shells and other programs save them, and as people type them.
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <re2/re2.h>

#include "runner/plan/plan.h"
#include "runner/text/phrases.h"
#include "tests/unit/plan/input_folder.h"

namespace rankwatch {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::StartsWith;

std::string WithLineEnds(std::string text, const char* line_end) {
  RE2::GlobalReplace(&text, "\n", line_end);
  return text;
}

// Of text whose only character beyond ASCII is é.
std::string InUtf16(std::string text, bool big_endian) {
  RE2::GlobalReplace(&text, RE2("\xC3\xA9", RE2::Latin1), "\xE9");
  std::string bytes = big_endian ? "\xFE\xFF" : "\xFF\xFE";
  for (const char c : text) bytes += big_endian ? std::string{'\0', c} : std::string{c, '\0'};
  return bytes;
}

std::vector<std::string> WaysToSave(const std::string& text) {
  const std::string windows = WithLineEnds(text, "\r\n");
  return {windows,
          WithLineEnds(text, "\r"),
          WithLineEnds(text, "\r\r\n"),
          WithLineEnds(text, " \t\n"),
          WithLineEnds(text, "  # caf\xE9\n"),
          WithLineEnds(text, "\n\uFEFF"),
          "\uFEFF" + windows,
          std::string(text).replace(text.find('\n'), 1, "\r"),
          text.substr(0, text.size() - 1),
          InUtf16(windows, false),
          InUtf16(text, true)};
}

class SavedFiles : public InputFolder {
 protected:
  void SetUp() override {
    InputFolder::SetUp();
    WriteProgram("bin/pytest");
  }

  static void ExpectOnePlan(const std::string& text, const std::function<pb::Plan()>& read) {
    const auto plan_of = [&](const std::string& saved) {
      Write("file", saved);
      pb::Plan plan = read();
      for (pb::Waiver& waiver : *plan.mutable_waivers()) waiver.clear_text();
      return plan.DebugString();
    };
    const std::string expected = plan_of(text);
    ASSERT_THAT(expected, HasSubstr("caf"));
    for (const std::string& saved : WaysToSave(text))
      EXPECT_EQ(plan_of(saved), expected) << testing::PrintToString(saved);
  }

  // `keys` start on line 3.
  static pb::Entry EntryWith(const std::string& keys) {
    Write("s.yaml", "defaults: {command: pytest}\nentries:\n- " + keys + "\n");
    return PlanSuite("s.yaml", {}).entries(0);
  }

  static std::string CommandOf(const std::string& written) {
    const pb::Entry entry = EntryWith("command: " + written);
    return ShellLine(std::vector(entry.command().begin(), entry.command().end()));
  }

  struct Mistake {
    std::string keys;
    int line;
    std::string cause;
  };

  static void ExpectRefusals(const std::vector<Mistake>& mistakes) {
    for (const Mistake& mistake : mistakes) {
      EXPECT_THAT(
          Refusal([&] { EntryWith(mistake.keys); }),
          AllOf(StartsWith(fmt::format("s.yaml:{}: ", mistake.line)), HasSubstr(mistake.cause)))
          << mistake.keys;
    }
  }
};

TEST_F(SavedFiles, GiveOneSuite) {
  ExpectOnePlan("# Nightly.\nentries:\n- command: pytest \"café 1\"\n  timeout: 1.5m\n",
                [] { return PlanSuite("file", {}); });
}

TEST_F(SavedFiles, GiveOneTestListOrTestDb) {
  for (const char* text : {"# Nightly.\ncafé.py -k \"a or b\" TIMEOUT (2)\nb.py\n",
                           "# Nightly.\nl0:\n- tests:\n  - café.py ISOLATION\n"}) {
    ExpectOnePlan(text, [] { return PlanTestLists({"file"}, {}, {"pytest"}, {}); });
  }
}

TEST_F(SavedFiles, GiveOneListOfWaivers) {
  ExpectOnePlan("# Bugs.\ncafé.py SKIP (bug 1)\nb.py XFAIL\n",
                [] { return PlanCommand({"pytest"}, {.waiver_files = {"file"}}); });
}

TEST_F(SavedFiles, GiveOneListOfPatterns) {
  ExpectOnePlan("# Ours.\npatterns:\n- name: a\n  regex: 'café (?P<blocks>\\d+)'\n",
                [] { return PlanCommand({"pytest"}, {.log_pattern_files = {"file"}}); });
}

TEST_F(SavedFiles, InOtherEncodingsAreRefused) {
  const auto why_not = [](const std::string& text) {
    Write("file", text);
    return Refusal([] { PlanSuite("file", {}); });
  };
  EXPECT_THAT(why_not("name: a\nx-b: caf\xE9\n"), StartsWith("file:2: this is not UTF-8"));
  EXPECT_THAT(why_not(InUtf16("name: a\n", false).substr(2)), StartsWith("file:1: has a NUL"));
  EXPECT_THAT(why_not(InUtf16("name: a\n", false) + "x-b: c\r\n"), HasSubstr("only begins as"));
  EXPECT_THAT(why_not(InUtf16("name: \"a\n", false)), HasSubstr("never closed"));
  EXPECT_THAT(why_not("a.py::t\nb.py\n"), HasSubstr("--test-list"));
  EXPECT_THAT(Refusal([] { PlanSuite("/bin/sh", {}); }), HasSubstr("binary"));
}

TEST_F(SavedFiles, SpellOneCommandInManyWays) {
  for (const char* written :
       {R"(pytest -k "a b" c)", "[pytest, -k, a b, c]", "[pytest,-k,a b,c]",
        R"('pytest -k "a b" c')", "\n  - pytest\n  - -k\n  - a b\n  - c",
        ">\n    pytest\n    -k 'a b'\n    c", ">-\n    pytest -k 'a b'\n    c  # Why.",
        ">\n    pytest \\\n    -k 'a b' \\\n      c", "pytest \\\n    -k 'a b' \\\n    c",
        "|\n    # Why.\n    pytest \\ \n    -k a\\ b c  # Why.", "!!str pytest -k 'a b' c"}) {
    EXPECT_EQ(CommandOf(written), "pytest -k 'a b' c") << written;
  }
  EXPECT_EQ(CommandOf(R"(pytest "“a”" '–' Bob’s '&&')"), "pytest '“a”' '–' 'Bob’s' '&&'");
  EXPECT_EQ(CommandOf(">\n    pytest '#1'\n    a#b c"), "pytest '#1' 'a#b' c");
  EXPECT_EQ(CommandOf(R"([pytest, "A=0,1", -n,4, "“"])"), "pytest A=0,1 -n 4 '“'");
}

TEST_F(SavedFiles, KeepValuesAsTheyAreWritten) {
  for (const std::string value : {"yes", "off", "True", "010", "0x1F", "1e3", "1.10", "12:30",
                                  "2026-01-02", "~/a", "$AB/$B", "0,1", "^lo,docker"}) {
    EXPECT_EQ(EntryWith("env:\n    A: " + value).env().at("A"), value);
  }
  EXPECT_EQ(EntryWith("env: {A: ''}").env().at("A"), "");
  EXPECT_EQ(EntryWith("name: “Nightly”").name(), "“Nightly”");
  EXPECT_EQ(EntryWith("overrides:\n  - timeout: 1\n    match: >\n      a*").overrides(0).match(),
            "a*");
  EXPECT_EQ(EntryWith("<<: {ranks: 2}\n  <<: {jobs: 3}").jobs(), 3);
}

TEST_F(SavedFiles, AreRefusedWhereTheyWouldBeMisread) {
  ExpectRefusals({
      {"command: pytest -k “not slow”", 3, "typographic quote"},
      {"command: pytest --deselect=‘a b’", 3, "typographic quote"},
      {"command: [pytest, -k, “a b”]", 3, "typographic quote"},
      {"overrides: [{match: “*a*”, timeout: 1}]", 3, "typographic quote"},
      {"env: {A: „b“}", 3, "typographic quote"},
      {"command: pytest –k a", 3, "typographic dash"},
      {"command: pytest -k\u00a0a", 3, "no-break space"},
      {"command: >\n    pytest a\n    # Slow.\n    b", 3, "comment swallows"},
      {"command: >\n    pytest a\\ b \\\n    c\\\n    d", 3, "put a space"},
      {"command: pytest a\\ \n    b", 3, "put a space"},
      {"command: pytest a\\\n    b", 3, "put a space"},
      {"command: [pytest, a, '&&', pytest, b]", 3, "shell operator '&&'"},
      {"command: [pytest, --gpus=0,1]", 3, "\"--gpus=0,1\" in quotes"},
      {"command: [pytest, --gpus, 0,1]", 3, "\"0,1\" in quotes"},
      {"command: !reference [pytest, a]", 3, "tag '!reference'"},
      {"env:\n    A: !docker0", 4, "quote a value that starts with '!'"},
      {"env: {NCCL_DEBUG_SUBSYS: INIT,NET}", 3, "a comma ends a value"},
      {"env:\n    A:", 4, "write \"\" for an empty one"},
      {"env: {A:1}", 3, "write NAME: value"},
      {"env: {export A: 1}", 3, "cannot name a variable"},
      {"env:\n    LD_LIBRARY_PATH: /opt/lib:${LD_LIBRARY_PATH}", 4, "is not expanded"},
      {"drop_env: A, B", 3, "write a list"},
      {"gpus: 0,1", 3, "how many"},
      {"<<: {ranks: 2}\n  <<: {ranks: 3}", 4, "the << on line 3 brings 'ranks' too"},
      {"name: a\n---\n---\nname: b", 6, "a second YAML document"},
  });
}

TEST_F(SavedFiles, AreToldTheirMistake) {
  ExpectRefusals({
      {"name: a\n\tranks: 2", 4, "indented with a tab"},
      {"name: a\n    ranks: 2", 4, "check the indentation"},
      {"name: a\n  ranks:2", 4, "a space must follow the colon"},
      {"name: a\n<<<<<<< HEAD\n  ranks: 2", 5, "merge conflict"},
      {"ranks: {{ n }}", 3, "template"},
      {"ranks\u200b: 2", 3, "'ranks<U+200B>'"},
      {"command: pytest -k 'a: b'", 3, "quote a value that has ': '"},
      {"command: 'pytest' a", 3, "quote the whole value"},
      {"command: [pytest, a.py::t[1]]", 3, "quote a word that has brackets"},
      {R"(command: "pytest a\d")", 3, "use single quotes"},
      {"command: [pytest -k a]", 3, "a word of its own"},
      {"command: ~/bin/pytest", 3, "~ is not expanded"},
      {"command: $PYTHON -m pytest", 3, "variables are not expanded"},
      {"command: cd tests", 3, "only a shell has it"},
      {"keep_env:\n  - *_HOME*", 4, "quote a glob"},
      {"requires: {nccl: >=2.29}", 3, "starts with '>'"},
      {"name: a\nwaives: ~/waives.txt", 4, "does not exist; ~ is not expanded"},
  });
}

TEST_F(SavedFiles, OfLinesHaveNoTypographicOptions) {
  for (const char* line : {"a.py -k “not b”", "a.py –k b"}) {
    Write("file", fmt::format("the “big” run – 2 SKIP\n{} SKIP\n", line));
    const auto refused = AllOf(StartsWith("file:2: "), HasSubstr("typographic"));
    EXPECT_THAT(Refusal([] { PlanCommand({"pytest"}, {.waiver_files = {"file"}}); }), refused);
    EXPECT_THAT(Refusal([] { PlanTestLists({"file"}, {}, {"pytest"}, {}); }), refused);
  }
}

TEST_F(SavedFiles, HaveRegexesOfOneLine) {
  const auto regex_of = [](const std::string& written) {
    Write("file", "patterns:\n- name: a\n  regex: " + written);
    return PlanCommand({"pytest"}, {.log_pattern_files = {"file"}})
        .log_patterns()
        .rbegin()
        ->regex();
  };
  EXPECT_EQ(regex_of("|\n    pool \\d+\n"), R"(pool \d+)");
  EXPECT_EQ(Refusal([&] { regex_of("|\n    a\n    b\n"); }), "file:3: 'regex' must be one line");
  EXPECT_THAT(Refusal([&] { regex_of(R"("\bpool")"); }), HasSubstr("use single quotes"));
}

}  // namespace
}  // namespace rankwatch
