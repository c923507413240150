#include "runner/secret/redactor.h"

#include <algorithm>
#include <set>
#include <sstream>

#include "runner/secret/message_texts.h"

namespace rankwatch {
namespace {

// Whether the event can hold a process, and so a command line.
bool MayHoldCommands(const pb::Event& event) {
  return !event.has_test_started() && !event.has_test_finished() && !event.has_tests_collected();
}

}  // namespace

Redactor::Redactor(Variables environment, std::string surroundings)
    : environment_(std::move(environment)),
      inherited_(SecretsOfVariables(environment_)),
      surroundings_(std::move(surroundings)) {}

void Redactor::Admit(pb::Plan& plan) {
  Learn(plan);
  if (mask_.Empty()) return;
  const bool named_after_entry = !plan.entries().empty() && plan.name() == plan.entries(0).name();
  std::vector<bool> named_after_command;
  for (const pb::Entry& entry : plan.entries())
    named_after_command.push_back(IsNamedAfterCommand(entry));
  Hide(plan);
  std::set<std::string> names;
  for (size_t index = 0; pb::Entry & entry : *plan.mutable_entries()) {
    // Such a name is cut short, perhaps in the middle of a secret.
    if (named_after_command[index++]) entry.set_name(NameFromCommand(entry));
    while (!names.insert(entry.name()).second) entry.mutable_name()->push_back('+');
  }
  if (named_after_entry) plan.set_name(plan.entries(0).name());
}

// The plan's own values come first, so that their marks are the same in another environment.
void Redactor::Learn(const pb::Plan& plan) {
  for (const Secret& secret : SecretsOfPlan(plan, inherited_)) AddEarly(secret);
  for (const Secret& secret : inherited_) AddEarly(secret);
}

void Redactor::LearnExported(const pb::Plan& plan) {
  for (std::optional<std::string> name, last; (name = Missing(plan)) && name != last; last = name) {
    const auto exported = environment_.find(*name);
    if (exported != environment_.end() && exported->second.size() >= kShortestSecret)
      AddEarly({*name, exported->second});
  }
}

void Redactor::Hide(google::protobuf::Message& message) const {
  if (mask_.Empty()) return;
  RewriteTexts(message, std::bind_front(&Mask::Hide, &mask_));
}

void Redactor::HideInEvidence(google::protobuf::Message& message) const {
  constexpr size_t kShortestCutText = 1000;
  RewriteTexts(message, [&](const std::string& text, Mask::Text kind) {
    std::optional<std::string> hidden = mask_.Hide(text, kind);
    if (kind == Mask::Text::kName || text.size() < kShortestCutText) return hidden;
    std::optional<std::string> trimmed = mask_.HideStumps(hidden ? *hidden : text);
    return trimmed ? trimmed : hidden;
  });
}

std::string Redactor::Hidden(const std::string& message) {
  std::istringstream pieces(message);
  for (std::string quoted; std::getline(pieces, quoted, '\'');) {
    for (const Secret& secret : SecretsOfCommand({"-c", quoted})) mask_.Add(secret, false);
  }
  const std::string hidden = mask_.Hide(message, Mask::Text::kProse).value_or(message);
  return mask_.HideStumps(hidden).value_or(hidden);
}

std::optional<std::string> Redactor::Missing(const pb::Plan& plan) const {
  std::optional<std::string> missing;
  for (pb::Entry entry : plan.entries()) {
    RewriteTexts(entry, [&](const std::string& text, Mask::Text /*kind*/) {
      if (!missing) missing = mask_.UnknownMark(text);
      return std::nullopt;
    });
  }
  return missing;
}

void Redactor::Pass(pb::Notice notice, const std::function<void(const pb::Notice&)>& hear) {
  if (notice.has_secret())
    return mask_.Add({notice.secret().name(), notice.secret().value()}, false);
  if (notice.has_event() && MayHoldCommands(notice.event())) {
    for (const Secret& secret : SecretsOfCommands(notice.event())) mask_.Add(secret, false);
  }
  if (mask_.Empty() || (!notice.has_event() && !notice.has_output())) return hear(notice);
  if (notice.has_output()) return hear(Released(notice, notice.output(), false));
  if (notice.event().has_worker_ended()) {
    pb::Notice about = notice;
    for (const bool streamed : {false, true}) {
      about.set_streamed(streamed);
      if (const pb::Notice rest = Released(about, "", true); !rest.output().empty()) hear(rest);
    }
  }
  HideInEvidence(*notice.mutable_event());
  hear(notice);
}

void Redactor::Reveal(pb::WorkerSpec& spec) const {
  if (mask_.Empty()) return;
  const std::string name = spec.entry().name();
  RewriteTexts(spec,
               [&](const std::string& text, Mask::Text /*kind*/) { return mask_.Reveal(text); });
  spec.mutable_entry()->set_name(name);
}

void Redactor::AddEarly(const Secret& secret) {
  mask_.Add(secret,
            IsDistinctive(secret.value) && surroundings_.find(secret.value) == std::string::npos);
}

pb::Notice Redactor::Released(const pb::Notice& about, std::string_view output, bool last) {
  const std::tuple key(about.gang(), about.worker(), about.streamed());
  std::string text = std::move(held_back_[key]);
  held_back_.erase(key);
  text.append(output);
  if (const size_t waiting = last ? 0 : mask_.Unfinished(text); waiting > 0) {
    held_back_[key] = text.substr(text.size() - waiting);
    text.resize(text.size() - waiting);
  }
  if (std::optional<std::string> hidden = mask_.Hide(text, Mask::Text::kProse))
    text = *std::move(hidden);
  if (last) text = mask_.HideStumps(text).value_or(text);
  pb::Notice released;
  released.set_gang(about.gang());
  released.set_worker(about.worker());
  released.set_streamed(about.streamed());
  released.set_output(std::move(text));
  return released;
}

}  // namespace rankwatch
