#pragma once

#include <map>
#include <set>
#include <string>

#include "proto/journal.pb.h"
#include "runner/text/library_names.h"
#include "runner/verdict/gpu/gpu_errors.h"

namespace rankwatch {

// What a gang knows of one of its workers, from its start until its end.
struct LivingWorker {
  int agent = 0;
  bool is_rank = false;  // Otherwise it is the gang's mpirun, or a daemon of that.
  bool traced = false;
  bool session_finished = false;       // Its framework has ended in its orderly way.
  double quiet_s = 0;                  // As of its last Standstill.
  std::multiset<std::string> running;  // The run's own tests.
  bool delegates = false;              // Several processes share its tests, as under pytest-xdist.

  std::set<int> gpu_users;          // By pid; 0 for those that NVML cannot name.
  bool has_broken_context = false;  // The process that runs its tests has had a fatal CUDA error.

  void Note(const pb::Event& event) {
    if (event.has_gpu_memory()) gpu_users.insert(event.gpu_memory().pid());
    if (event.library_loaded().library().name() == kCudaDriverName)
      gpu_users.insert(event.library_loaded().pid());
    if (const pb::TestFailed& failure = event.test_failed();
        failure.tests_size() == 1 && (gpu_users.contains(failure.pid()) || gpu_users.contains(0)))
      has_broken_context =
          has_broken_context || !StickyCudaErrorIn(ActualErrorIn(ReasonOf(failure))).empty();
    if (const pb::CudaDump& dump = event.cuda_dump(); !dump.exception().empty())
      has_broken_context =
          has_broken_context || dump.whereabouts().role() == pb::Whereabouts::TEST_PROCESS;
    delegates = delegates || event.test_started().delegate() != 0;
    if (event.has_worker_started()) traced = event.worker_started().tier() == pb::Tier::trace;
    if (event.has_session_started()) session_finished = false;  // A script may run several.
    if (event.has_session_finished() || event.has_stood_aside()) session_finished = true;
    if (event.has_stood_aside()) running.clear();
    if (event.has_standstill()) quiet_s = event.standstill().quiet_s();
    running.insert(event.test_started().tests().begin(), event.test_started().tests().end());
    if (event.test_finished().tests_size() == 1) running.extract(event.test_finished().tests(0));
  }
};

// By number: ranks are workers 1 and up, and plumbing follows.
using LivingWorkers = std::map<int, LivingWorker>;

}  // namespace rankwatch
