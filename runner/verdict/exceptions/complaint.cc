#include "runner/verdict/exceptions/complaint.h"

#include <re2/re2.h>

#include "runner/stack/traceback_reader.h"

namespace rankwatch {

namespace {

Complaint ComplaintInWords(const std::string& words) {
  static const LazyRE2 kExit = {
      R"((?i)\b(exit(ed|s|code|_code|_status)?|return_?code|die[ds]|dead|crashed|terminated|killed|)"
      R"(is_alive|alive)\b|\.(poll|wait)\(|subprocess\.|CalledProcess|ChildFailed|Process(Raised|Exited)|)"
      R"(Broken\w*(Pool|Executor)|EngineDead|root cause|\bassert -?[1-9]\d{0,2} == 0\b)"};
  static const LazyRE2 kSilence = {
      R"((?i)Connect(ion)?\w*Error|connection (refused|reset|closed|aborted)|RemoteDisconnected|EOFError|)"
      R"(BrokenPipe|IncompleteRead|Timeout\w*(Error|Expired|Exception)|(Read|Connect)Timeout|timed out|)"
      R"(in time\b|queue\.Empty|(not|never|n't|failed to) (been |become |became |get |got )?)"
      R"((start|init|launch|ready|healthy|respond|answer|come up|came up|finish)|(initialization|start-?up) failed)"};
  static const LazyRE2 kError = {
      R"((?i)(HTTP|status|code|Response)\D{0,12}50[0-4]\b|\b50[0-4] == 200\b|Internal ?Server ?Error|Service Unavailable)"};
  return {.of_exit = RE2::PartialMatch(words, *kExit),
          .of_silence = RE2::PartialMatch(words, *kSilence),
          .of_error = RE2::PartialMatch(words, *kError)};
}

}  // namespace

Complaint ComplaintOf(const pb::TestFailed& failure) {
  static const LazyRE2 kStatement = {R"((?m)^>\s+(assert .*))"};
  // What pytest adds below an assertion shows any value that took part in it.
  std::string words = failure.message().substr(0, failure.message().find("\n +"));
  for (const pb::PythonException& cause : failure.causes()) words += "\n" + ExceptionText(cause);
  re2::StringPiece details(failure.details());
  for (std::string statement; RE2::FindAndConsume(&details, *kStatement, &statement);)
    words += "\n" + statement;
  return ComplaintIn(words);
}

Complaint ComplaintIn(const std::string& exception) {
  // In a sentence that somebody has written, and not in an assertion's values.
  static const LazyRE2 kProcess = {
      R"((?i)\A[\w.]+: [^\n]*\b(server|engine|worker|executor|scheduler|process|rank|child)(e?s|ren)?\b)"};
  Complaint complaint = ComplaintInWords(exception);
  const bool is_assertion = exception.starts_with("AssertionError");
  if (!is_assertion && RE2::PartialMatch(exception, *kProcess)) complaint.of_silence = true;
  return complaint;
}

}  // namespace rankwatch
