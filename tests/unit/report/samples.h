// Reports for the tests to print.
#pragma once

#include <google/protobuf/text_format.h>

#include <pugixml.hpp>
#include <stdexcept>
#include <string>

#include "proto/report.pb.h"
#include "runner/report/junit/junit.h"

namespace rankwatch {

template <typename Message>
Message Parse(const std::string& text) {
  Message message;
  if (!google::protobuf::TextFormat::ParseFromString(text, &message)) {
    throw std::invalid_argument(text);
  }
  return message;
}

inline std::string JunitXml(const pb::Report& report) {
  std::string xml;
  WriteJunitXml(report, [&](std::string_view piece) { xml += piece; });
  return xml;
}

// The value of `xpath` in the report's junit.xml.
inline std::string JunitQuery(const pb::Report& report, const char* xpath) {
  pugi::xml_document document;
  if (!document.load_string(JunitXml(report).c_str())) throw std::invalid_argument("malformed XML");
  return pugi::xpath_query(xpath).evaluate_string(document);
}

// An OOM kill in an inner test of "test_outer.py::test_unit" in the entry "llm".
inline pb::Finding OomFinding() {
  return Parse<pb::Finding>(R"pb(
    cause: host_oom
    summary: "rank 2 on dgx-3 (pid 4242, python -m worker) was killed by the kernel's OOM killer"
    entry: "llm"
    test: "test_beam.py::test_e2e[tp4]"
    outer_tests: "test_outer.py::test_unit"
    phase: call
    rank: 2
    pid: 4242
    command: [ "python", "-m", "worker" ]
    signal: "SIGKILL"
    signature: "9f2c41d0"
    evidence: [ "oom_kill rose from 0 to 1", "resident 95.8 GiB of a 96 GiB limit" ]
    kv_allocations { bytes: 178262617620 tokens: 5073376 seconds_before: 0.4 }
    native_stack { function: "memset" module: "libc.so.6" }
    native_stack { module: "libpool.so" offset: 4096 }
    python_stack { function: "allocate" file: "/src/pool.py" line: 88 }
    where { function: "allocate" file: "/src/pool.py" line: 88 }
    where { function: "start_engine" file: "/src/engine.py" line: 31 }
    consequences { rank: 0 pid: 10 is_rank: true action: "aborted" summary: "aborted 1 s later" }
    consequences { rank: 3 pid: 13 is_rank: true action: "aborted" summary: "aborted 1 s later" }
    consequences { rank: 1 pid: 11 is_rank: true action: "aborted" summary: "aborted 2 s later" }
    last_output: "loading\nallocating\n"
    reproduce: "rankwatch run -- pytest test_outer.py::test_unit"
  )pb");
}

// A complete run with a test of each common outcome.
inline pb::Report MixedReport() {
  auto report = Parse<pb::Report>(R"pb(
    schema_version: 1
    complete: true
    name: "nightly"
    started: "2026-01-02T03:04:05Z"
    duration_s: 12
    tests {
      id: "test_a.py::test_ok"
      entry: "llm"
      classname: "test_a"
      name: "test_ok"
      file: "test_a.py"
      line: 3
      outcome: passed
      duration_s: 0.25
    }
    tests { id: "test_outer.py::test_unit" entry: "llm" outcome: crashed duration_s: 4.1 }
    tests {
      id: "Ring.Wraps"
      entry: "cpp"
      classname: "Ring"
      name: "Wraps"
      outcome: failed
      phase: call
      message: "assert 1 == 2"
      details: "ring.cc:9: Failure"
      output: "filling"
    }
    tests { id: "Ring.Big" entry: "cpp" outcome: skipped message: "needs 2 GPUs" }
  )pb");
  *report.add_findings() = OomFinding();
  return report;
}

}  // namespace rankwatch
