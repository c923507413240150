#pragma once

#include <functional>
#include <map>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "proto/control.pb.h"
#include "runner/secret/mask.h"
#include "runner/secret/plan_secrets.h"

namespace rankwatch {

// Keeps secrets from the coordinator, and so from the journal, the reports and the screen: it works
// on a plan and on notices that have marks in their place. Only orders to start a worker get the
// values back.
//
// What is known before the run is hidden in names too, unless it is a plain word. What is learnt on
// the way is hidden in prose alone, since a test must keep the id under which it was collected.
class Redactor {
 public:
  // `surroundings` is text that every report shows: the host and the current folder. A value that
  // occurs there, as GitLab's CI_RUNNER_SHORT_TOKEN does, is left in names.
  Redactor(Variables environment, std::string surroundings);

  // Learns the secrets of the entries' variables and commands, and hides all. An entry that is
  // named after its command is named again. Call this or `Learn` before anything else.
  void Admit(pb::Plan& plan);

  // Only learns.
  void Learn(const pb::Plan& plan);

  // Takes the secrets that a stored plan lacks from the variables that its marks name.
  void LearnExported(const pb::Plan& plan);

  void Hide(google::protobuf::Message& message) const;

  // The same for what a worker or a probe has told, where a cut may have left part of a secret.
  void HideInEvidence(google::protobuf::Message& message) const;

  // The same for an error's message, which may quote a part of any command.
  std::string Hidden(const std::string& message);

  // The name of a secret that the plan's entries need and that is not known.
  std::optional<std::string> Missing(const pb::Plan& plan) const;

  // Passes on what `notice` says, without secrets. The end of a piece of output may be held back
  // until the next piece, or the worker's end.
  void Pass(pb::Notice notice, const std::function<void(const pb::Notice&)>& hear);

  // Puts the values back, except in the entry's name, which is the id of a plain command's test.
  void Reveal(pb::WorkerSpec& spec) const;

 private:
  void AddEarly(const Secret& secret);
  pb::Notice Released(const pb::Notice& about, std::string_view output, bool last);

  Variables environment_;
  std::vector<Secret> inherited_;  // Those of the environment.
  std::string surroundings_;
  Mask mask_;
  std::map<std::tuple<int, int, bool>, std::string> held_back_;  // By gang and worker.
};

}  // namespace rankwatch
