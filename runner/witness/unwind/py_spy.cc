#include "runner/witness/unwind/py_spy.h"

#include <google/protobuf/struct.pb.h>
#include <google/protobuf/util/json_util.h>
#include <re2/re2.h>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include "runner/os/process/program.h"
#include "runner/os/process/subprocess.h"

namespace rankwatch {
namespace {

using google::protobuf::Value;

const Value& Field(const Value& object, const char* name) {
  const auto found = object.struct_value().fields().find(name);
  return found == object.struct_value().fields().end() ? Value::default_instance() : found->second;
}

pb::Thread ReadThread(const Value& json) {
  pb::Thread thread;
  // Addresses have 47 bits, so a double holds them.
  thread.set_thread_pointer(static_cast<std::uint64_t>(Field(json, "thread_id").number_value()));
  thread.set_tid(static_cast<int>(Field(json, "os_thread_id").number_value()));
  thread.set_name(Field(json, "thread_name").string_value());
  thread.set_holds_gil(Field(json, "owns_gil").bool_value());
  for (const Value& described : Field(json, "frames").list_value().values()) {
    pb::Frame& frame = *thread.add_python_stack();
    frame.set_function(Field(described, "name").string_value());
    frame.set_file(Field(described, "filename").string_value());
    frame.set_line(static_cast<int>(Field(described, "line").number_value()));
  }
  return thread;
}

std::vector<pb::Thread> ReadThreads(const Value& json) {
  std::vector<pb::Thread> threads;
  for (const Value& thread : json.list_value().values()) threads.push_back(ReadThread(thread));
  return threads;
}

}  // namespace

std::optional<PySpy> PySpy::Find() {
  const char* chosen = std::getenv("RANKWATCH_PY_SPY");
  const std::filesystem::path program = chosen ? chosen : BundledFile("py-spy");
  if (access(program.c_str(), X_OK) == 0) return PySpy(program);
  if (const auto found = FindOnPath("py-spy"); found && !chosen) return PySpy(*found);
  return std::nullopt;
}

std::vector<pb::Thread> PySpy::DumpProcess(pid_t pid, Nanos patience) const {
  return ReadThreads(Dump({"--nonblocking", "--pid", std::to_string(pid)}, patience));
}

std::map<std::string, int> PySpy::NumbersIn(pid_t pid, const pb::Frame& frame,
                                            Nanos patience) const {
  const Value json = Dump({"--nonblocking", "--locals", "--pid", std::to_string(pid)}, patience);
  std::map<std::string, int> numbers;
  for (const Value& thread : json.list_value().values()) {
    for (const Value& call : Field(thread, "frames").list_value().values()) {
      if (Field(call, "name").string_value() != frame.function() ||
          Field(call, "filename").string_value() != frame.file())
        continue;
      for (const Value& local : Field(call, "locals").list_value().values()) {
        if (int number = 0;
            RE2::FullMatch(Field(local, "repr").string_value(), R"((\d+))", &number))
          numbers[Field(local, "name").string_value()] = number;
      }
    }
  }
  return numbers;
}

std::vector<pb::Thread> PySpy::DumpCore(const std::filesystem::path& core) const {
  return ReadThreads(Dump({"--core", core}, 60 * kSecond));
}

Value PySpy::Dump(std::vector<std::string> target, Nanos patience) const {
  target.insert(target.begin(), {program_, "dump", "--json"});
  Value json;
  const std::optional<std::string> output = OutputOf(target, patience);
  if (!output)
    spdlog::warn("py-spy failed on {}, or took over {} s", target.back(), ToSeconds(patience));
  if (output && !google::protobuf::util::JsonStringToMessage(*output, &json).ok()) json.Clear();
  return json;
}

}  // namespace rankwatch
