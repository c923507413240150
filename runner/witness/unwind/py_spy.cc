#include "runner/witness/unwind/py_spy.h"

#include <google/protobuf/struct.pb.h>
#include <rapidjson/document.h>
#include <re2/re2.h>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include "runner/os/process/program.h"
#include "runner/os/process/subprocess.h"
#include "runner/text/utf8.h"

namespace rankwatch {
namespace {

// Null if there is none.
const rapidjson::Value& MemberOf(const rapidjson::Value& object, const char* name) {
  static const rapidjson::Value kNull;
  return object.IsObject() && object.HasMember(name) ? object[name] : kNull;
}

std::span<const rapidjson::Value> ItemsOf(const rapidjson::Value& list) {
  return list.IsArray() ? std::span(list.Begin(), list.End()) : std::span<const rapidjson::Value>();
}

std::string TextIn(const rapidjson::Value& object, const char* name) {
  const rapidjson::Value& text = MemberOf(object, name);
  return text.IsString() ? ValidText({text.GetString(), text.GetStringLength()}) : "";
}

std::uint64_t NumberIn(const rapidjson::Value& object, const char* name) {
  const rapidjson::Value& number = MemberOf(object, name);
  return number.IsUint64() ? number.GetUint64() : 0;
}

void AddDumpedThread(const rapidjson::Value& json, PySpy::Dump& dump) {
  static const LazyRE2 kWhole = {R"((\d+))"};
  pb::Thread& thread = dump.threads.emplace_back();
  thread.set_thread_pointer(NumberIn(json, "thread_id"));
  thread.set_tid(static_cast<int>(NumberIn(json, "os_thread_id")));
  thread.set_name(TextIn(json, "thread_name"));
  thread.set_holds_gil(MemberOf(json, "owns_gil").IsTrue());
  for (const rapidjson::Value& call : ItemsOf(MemberOf(json, "frames"))) {
    pb::Frame& frame = *thread.add_python_stack();
    frame.set_function(TextIn(call, "name"));
    frame.set_file(TextIn(call, "filename"));
    frame.set_line(static_cast<int>(NumberIn(call, "line")));
    for (const rapidjson::Value& local : ItemsOf(MemberOf(call, "locals"))) {
      if (int number = 0; RE2::FullMatch(TextIn(local, "repr"), *kWhole, &number))
        dump.numbers[{frame.function(), frame.file()}][TextIn(local, "name")] = number;
    }
  }
}

}  // namespace

std::optional<PySpy> PySpy::Find() {
  const char* chosen = std::getenv("RANKWATCH_PY_SPY");
  const std::filesystem::path program = chosen ? chosen : BundledFile("py-spy");
  if (access(program.c_str(), X_OK) == 0) return PySpy(program);
  if (const auto found = FindOnPath("py-spy"); found && !chosen) return PySpy(*found);
  return std::nullopt;
}

PySpy::Reading PySpy::Start(pid_t pid, Detail detail) const {
  std::vector<std::string> command = {program_,        "dump",  "--json",
                                      "--nonblocking", "--pid", std::to_string(pid)};
  if (detail == Detail::kNumbersToo) command.emplace_back("--locals");
  return {StartedCommand(command), std::to_string(pid), detail};
}

PySpy::Dump PySpy::Await(Reading reading, Nanos patience) {
  const std::optional<std::string> output = reading.command.AwaitOutput(patience);
  if (!output)
    spdlog::warn("py-spy failed on {}, or took over {} s", reading.target, ToSeconds(patience));
  rapidjson::Document json;
  json.Parse(output.value_or("").c_str());
  Dump dump;
  for (const rapidjson::Value& thread : ItemsOf(json)) AddDumpedThread(thread, dump);
  return dump;
}

PySpy::Dump PySpy::DumpCore(const std::filesystem::path& core) const {
  return Await({StartedCommand({program_, "dump", "--json", "--core", core}), core}, 60 * kSecond);
}

}  // namespace rankwatch
