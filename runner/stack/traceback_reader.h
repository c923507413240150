#pragma once
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "proto/process.pb.h"
#include "runner/stack/log_prefixes.h"

namespace rankwatch {

// Finds Python's tracebacks in output that several processes share.
//
// Lines of one traceback have the same prefix, and behind it the same lead: whatever a logger puts
// before each line, such as a level and a time. The lead is learnt from the first frame.
class TracebackReader {
 public:
  struct Reading {
    pb::Traceback traceback;  // With no writers and no handler.
    LogPrefix prefix;
  };

  // `prefixes` must outlive this.
  explicit TracebackReader(const LogPrefixes& prefixes) : prefixes_(prefixes) {}

  // Takes whole lines. Returns the tracebacks that they complete or add to, oldest first.
  std::vector<Reading> Read(std::string_view lines);

 private:
  enum class Link { kNone, kCause, kContext, kMember };

  struct Open {
    Reading reading;
    LogPrefix follows;  // That of its further lines: a logger may mark only the first.
    std::string lead;
    bool in_frames = true;          // Otherwise it is in a message.
    Link link = Link::kNone;        // Of the exception to come.
    std::vector<pb::Frame> frames;  // Of that one, outermost first.
    int interleaved = 0;            // Further tracebacks whose lines cannot be told from its own.
    int owed = 0;                   // Those of them whose exception is yet to come.
    int message_lines = 0;
    int idle_lines = 0;
    bool changed = false;
  };

  void ReadLine(std::string_view whole);
  void ReadHeading(const LogPrefix& prefix, std::string_view lead, std::string_view whole);
  bool ReadFrame(const LogPrefix& prefix, std::string_view line);
  // The best of those that a line may belong to; null for none.
  Open* OwnerOf(const LogPrefix& prefix, std::string_view line);
  static void ReadException(Open& open, std::string_view body);
  static void ReadMessage(Open& open, std::string_view body);

  const LogPrefixes& prefixes_;
  std::deque<Open> open_;
  std::vector<Reading> closed_;  // In this call.
  std::optional<int> quoted_rank_;
  bool follows_aside_ = false;  // The last line says that a thread or a finalizer has failed.
  int last_number_ = 0;
};

// The exception that the others came from. One that merely steered the program, as a KeyError of a
// lookup does, is passed over. An empty one for an empty chain.
const pb::PythonException& FirstException(const pb::Traceback& traceback);

// "ValueError: size mismatch".
std::string ExceptionText(const pb::PythonException& exception);

// Whether it reached the top of its process, where nothing but the interpreter prints it.
bool IsUncaught(const pb::Traceback& traceback);

}  // namespace rankwatch
