#include "runner/witness/unwind/py_spy.h"

#include <re2/re2.h>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include <boost/json/parse.hpp>
#include <span>

#include "runner/os/process/program.h"
#include "runner/os/process/subprocess.h"

namespace rankwatch {
namespace {

// Null if there is none.
const boost::json::value& MemberOf(const boost::json::value& object, const char* name) {
  static const boost::json::value kNull;
  const auto* member = object.is_object() ? object.get_object().if_contains(name) : nullptr;
  return member ? *member : kNull;
}

std::span<const boost::json::value> ItemsOf(const boost::json::value& list) {
  if (!list.is_array()) return {};
  return {list.get_array().data(), list.get_array().size()};
}

std::string TextIn(const boost::json::value& object, const char* name) {
  const boost::json::value& text = MemberOf(object, name);
  return text.is_string() ? std::string(text.get_string()) : "";
}

std::int64_t NumberIn(const boost::json::value& object, const char* name) {
  const boost::json::value& number = MemberOf(object, name);
  return number.is_int64() ? number.get_int64() : 0;
}

pb::Thread ReadThread(const boost::json::value& json) {
  pb::Thread thread;
  thread.set_thread_pointer(NumberIn(json, "thread_id"));
  thread.set_tid(static_cast<int>(NumberIn(json, "os_thread_id")));
  thread.set_name(TextIn(json, "thread_name"));
  thread.set_holds_gil(MemberOf(json, "owns_gil") == boost::json::value(true));
  for (const boost::json::value& call : ItemsOf(MemberOf(json, "frames"))) {
    pb::Frame& frame = *thread.add_python_stack();
    frame.set_function(TextIn(call, "name"));
    frame.set_file(TextIn(call, "filename"));
    frame.set_line(static_cast<int>(NumberIn(call, "line")));
  }
  return thread;
}

// Null if py-spy fails.
boost::json::value AwaitJson(PySpy::Reading reading, Nanos patience) {
  const std::optional<std::string> output = reading.command.AwaitOutput(patience);
  if (!output)
    spdlog::warn("py-spy failed on {}, or took over {} s", reading.target, ToSeconds(patience));
  boost::system::error_code error;
  return boost::json::parse(output.value_or(""), error);
}

}  // namespace

std::optional<PySpy> PySpy::Find() {
  const char* chosen = std::getenv("RANKWATCH_PY_SPY");
  const std::filesystem::path program = chosen ? chosen : BundledFile("py-spy");
  if (access(program.c_str(), X_OK) == 0) return PySpy(program);
  if (const auto found = FindOnPath("py-spy"); found && !chosen) return PySpy(*found);
  return std::nullopt;
}

PySpy::Reading PySpy::StartDump(pid_t pid) const {
  return Start({"--nonblocking", "--pid", std::to_string(pid)});
}

std::vector<pb::Thread> PySpy::AwaitThreads(Reading reading, Nanos patience) {
  const boost::json::value json = AwaitJson(std::move(reading), patience);
  std::vector<pb::Thread> threads;
  for (const boost::json::value& thread : ItemsOf(json)) threads.push_back(ReadThread(thread));
  return threads;
}

PySpy::Reading PySpy::StartVariables(pid_t pid) const {
  return Start({"--nonblocking", "--locals", "--pid", std::to_string(pid)});
}

std::map<std::string, int> PySpy::AwaitNumbers(Reading reading, const pb::Frame& frame,
                                               Nanos patience) {
  const boost::json::value json = AwaitJson(std::move(reading), patience);
  std::map<std::string, int> numbers;
  for (const boost::json::value& thread : ItemsOf(json)) {
    for (const boost::json::value& call : ItemsOf(MemberOf(thread, "frames"))) {
      if (TextIn(call, "name") != frame.function() || TextIn(call, "filename") != frame.file())
        continue;
      for (const boost::json::value& local : ItemsOf(MemberOf(call, "locals"))) {
        if (int number = 0; RE2::FullMatch(TextIn(local, "repr"), R"((\d+))", &number))
          numbers[TextIn(local, "name")] = number;
      }
    }
  }
  return numbers;
}

std::vector<pb::Thread> PySpy::DumpCore(const std::filesystem::path& core) const {
  return AwaitThreads(Start({"--core", core}), 60 * kSecond);
}

PySpy::Reading PySpy::Start(std::vector<std::string> target) const {
  target.insert(target.begin(), {program_, "dump", "--json"});
  return {StartedCommand(target), target.back()};
}

}  // namespace rankwatch
