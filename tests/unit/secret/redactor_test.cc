#include "runner/secret/redactor.h"

#include <gmock/gmock.h>

#include <random>

#include "runner/text/phrases.h"
#include "runner/text/secret_mark.h"

namespace rankwatch {
namespace {

Redactor RedactorOf(const Variables& environment, const std::string& surroundings = "") {
  Redactor redactor(environment, surroundings);
  redactor.Learn({});
  return redactor;
}

// What reaches the log of a worker that prints these pieces and ends.
std::string Logged(Redactor& redactor, const std::vector<std::string>& pieces) {
  std::string log;
  const auto hear = [&](const pb::Notice& notice) { log += notice.output(); };
  pb::Notice notice;
  for (const std::string& piece : pieces) {
    notice.set_output(piece);
    redactor.Pass(notice, hear);
  }
  notice.mutable_event()->mutable_worker_ended();
  redactor.Pass(notice, hear);
  return log;
}

pb::TestFailed Failure(Redactor& redactor, const std::string& text) {
  pb::Notice notice;
  notice.mutable_event()->mutable_test_failed()->add_tests(text);
  notice.mutable_event()->mutable_test_failed()->set_message(text);
  pb::TestFailed heard;
  redactor.Pass(notice, [&](const pb::Notice& passed) { heard = passed.event().test_failed(); });
  return heard;
}

TEST(Redactor, PrefersTheLongerOfTwoSecrets) {
  Redactor redactor = RedactorOf({{"A_TOKEN", "abcdef"}, {"B_TOKEN", "abcdefgh"}});
  EXPECT_EQ(Logged(redactor, {"abcdef", "gh abcdef"}), "{secret:B_TOKEN} {secret:A_TOKEN}");
}

TEST(Redactor, LeavesItsOwnMarksAlone) {
  Redactor redactor = RedactorOf({{"PASSWORD", "secret"}});
  EXPECT_EQ(Failure(redactor, "{secret:PASSWORD} secret {secret:OTHER}").message(),
            "{secret:PASSWORD} {secret:PASSWORD} {{secret:PASSWORD}:OTHER}");
}

TEST(Redactor, OutputIsTheSameHoweverItIsCut) {
  const Variables environment = {
      {"A_TOKEN", "ababab"}, {"B_TOKEN", "abbaab"}, {"C_TOKEN", "bbaabbaa"}};
  for (unsigned seed = 0; seed < 500; ++seed) {
    std::mt19937 random(seed);
    std::string whole;
    std::vector<std::string> pieces(1 + (random() % 20));
    for (std::string& piece : pieces) {
      for (size_t left = random() % 9; left > 0; --left) piece += random() % 2 == 0 ? 'a' : 'b';
      whole += piece;
    }
    whole += pieces.emplace_back("\n");
    Redactor redactor = RedactorOf(environment);
    const std::string log = Logged(redactor, pieces);
    ASSERT_EQ(log, Logged(redactor, {whole})) << "seed " << seed;
    for (const auto& [name, value] : environment) ASSERT_EQ(log.find(value), std::string::npos);
  }
}

TEST(Redactor, HidesTheLinesOfAKeyThatIsPrintedEscaped) {
  Redactor redactor = RedactorOf({{"SSH_KEY", "MIIEvQIBADANBgkqhkiG\nSiAgEAAoIBAQC7VJTUt9"}});
  EXPECT_EQ(Logged(redactor, {R"('MIIEvQIBADANBgkqhkiG\nSiAgEAAoIBAQC7VJTUt9')"}),
            R"('{secret:SSH_KEY_2}\n{secret:SSH_KEY_3}')");
}

TEST(Redactor, HidesWhatACutLeavesOfASecret) {
  Redactor redactor = RedactorOf({{"A_TOKEN", "0123456789abcdef"}});
  const std::string filler(2000, '.');
  EXPECT_EQ(Failure(redactor, "[9 earlier bytes left out]\n456789abcdef" + filler +
                                  "0123456789 [the rest is left out]")
                .message(),
            "[9 earlier bytes left out]\n{secret:A_TOKEN}" + filler +
                "{secret:A_TOKEN} [the rest is left out]");
  EXPECT_EQ(Failure(redactor, filler + "01234567…").message(), filler + "{secret:A_TOKEN}…");
}

TEST(Redactor, KeepsTextValidAroundASecretThatIsNoText) {
  Redactor redactor = RedactorOf({{"PASSWORD",
                                   "\xA9"
                                   "abcdef"}});
  EXPECT_EQ(Failure(redactor, "éabcdef").message(), "\uFFFD{secret:PASSWORD}");
}

TEST(Redactor, LeavesInNamesWhatEveryPathShows) {
  Redactor redactor =
      RedactorOf({{"CI_RUNNER_SHORT_TOKEN", "zx8Kq2Lm"}}, "node /builds/zx8Kq2Lm/0/app");
  const pb::TestFailed heard = Failure(redactor, "/builds/zx8Kq2Lm/a.py");
  EXPECT_EQ(heard.tests(0), "/builds/zx8Kq2Lm/a.py");
  EXPECT_EQ(heard.message(), "/builds/{secret:CI_RUNNER_SHORT_TOKEN}/a.py");
}

TEST(Redactor, GivesEachEntryItsOwnValueBack) {
  pb::Plan plan;
  plan.set_suite_file("/suite.yaml");
  for (const std::string value : {"first-value", "second-value"}) {
    pb::Entry& entry = *plan.add_entries();
    entry.set_name(value.substr(0, 3));
    (*entry.mutable_env())["A_TOKEN"] = value;
  }
  const pb::Plan given = plan;
  Redactor redactor({{"A_TOKEN", "third-value"}}, "");
  redactor.Admit(plan);
  EXPECT_EQ(plan.entries(1).env().at("A_TOKEN"), "{secret:A_TOKEN_OF_sec}");
  EXPECT_EQ(redactor.Missing(plan), std::nullopt);
  EXPECT_EQ(RedactorOf({{"A_TOKEN", "first-value"}}).Missing(plan), "A_TOKEN_OF_fir");
  for (const int index : {0, 1}) {
    pb::WorkerSpec spec;
    *spec.mutable_entry() = plan.entries(index);
    redactor.Reveal(spec);
    EXPECT_EQ(spec.entry().env().at("A_TOKEN"), given.entries(index).env().at("A_TOKEN"));
  }
}

TEST(SecretMark, BecomesAVariableInAShellLine) {
  const std::vector<std::string> words = {"{secret:A}", "x={secret:A} y", "{secret:A}{secret:B}",
                                          "'{secret:A}'", "{secret:}"};
  EXPECT_EQ(MarksAsVariables(ShellLine(words)),
            R"("${A:?}" 'x='"${A:?}"' y' "${A:?}""${B:?}" ''\'"${A:?}"\''' '{secret:}')");
}

}  // namespace
}  // namespace rankwatch
