#include "runner/probe/probe_child.h"

#include <unistd.h>

#include <boost/algorithm/hex.hpp>

#include "runner/os/fd.h"
#include "runner/os/process/program.h"
#include "runner/probe/facts.h"
#include "runner/probe/gpu_facts.h"
#include "runner/probe/host_facts.h"
#include "runner/probe/nccl_facts.h"
#include "runner/text/fact_names.h"
#include "runner/text/input_error.h"

namespace rankwatch {
namespace {

constexpr std::string_view kReportMark = "rankwatch facts ";

// With a letter before it, since wrappers may drop an empty word.
std::string AsWord(const google::protobuf::MessageLite& message) {
  return "x" + boost::algorithm::hex(message.SerializeAsString());
}

bool FromWord(std::string_view word, google::protobuf::MessageLite& message) {
  try {
    return word.starts_with('x') &&
           message.ParseFromString(boost::algorithm::unhex(std::string(word.substr(1))));
  } catch (const boost::algorithm::hex_decode_error&) {
    return false;
  }
}

void WriteProbeReport(const pb::NodeFacts& report) {
  WriteAll(STDOUT_FILENO, "\n" + std::string(kReportMark) + AsWord(report) + "\n");
}

void AnnounceProbes(const std::vector<std::string>& names) {
  pb::NodeFacts report;
  for (const std::string& name : names) report.add_facts()->set_name(name);
  WriteProbeReport(report);
}

pb::Fact ProbeOne(const std::string& name, const pb::ProbeRequest& request,
                  const pb::NodeFacts& known) try {
  if (name == fact::kNccl) return ProbeNccl(request);
  if (name == fact::kGin) return ProbeGin(known);
  if (name == fact::kPeerAccess) return ProbePeerAccess(known);
  if (name == fact::kImex) return ProbeImex();
  if (name == fact::kInfiniband) return ProbeInfiniband();
  if (name == fact::kShm) return ProbeShm();
  if (name == fact::kMemoryLimit) return ProbeMemoryLimit();
  return ProbeDevice(name);
} catch (const std::system_error& error) {
  return Undetermined(name, error.what(), error.code().value());
}

}  // namespace

std::vector<std::string> ProbeCommand(pb::ProbeRequest request, const pb::NodeFacts& known) {
  std::vector<std::string> command(request.wrapper().begin(), request.wrapper().end());
  request.clear_env();
  request.clear_wrapper();
  command.insert(command.end(), {OwnProgram(), "probe", AsWord(request), AsWord(known)});
  return command;
}

void BeProbeChild(std::span<const std::string> arguments) {
  pb::ProbeRequest request;
  pb::NodeFacts known;
  if (arguments.size() != 2 || !FromWord(arguments[0], request) || !FromWord(arguments[1], known))
    throw InputError("probe is for rankwatch's own use; try rankwatch doctor");
  const TellFacts tell = [&](const pb::NodeFacts& report) {
    known.MergeFrom(report);
    WriteProbeReport(report);
  };
  // A fact is listed after those that it rests on.
  for (const std::string& name : FactsWanted(request)) {
    if (name == fact::kWitness || FindFact(known, name) != nullptr) continue;
    if (name == fact::kGpu) {
      AnnounceProbes({fact::kGpu, fact::kDriver, fact::kCuda});
      ProbeGpus(tell);
    } else {
      AnnounceProbes({name});
      pb::NodeFacts report;
      *report.add_facts() = ProbeOne(name, request, known);
      tell(report);
    }
  }
  _exit(0);  // NCCL's threads still run, and the driver frees what it holds.
}

std::optional<pb::NodeFacts> ReadProbeReport(std::string_view line) {
  pb::NodeFacts report;
  if (!line.starts_with(kReportMark) || !FromWord(line.substr(kReportMark.size()), report))
    return std::nullopt;
  return report;
}

}  // namespace rankwatch
