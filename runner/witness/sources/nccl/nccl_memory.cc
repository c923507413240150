#include "runner/witness/sources/nccl/nccl_memory.h"

#include <algorithm>
#include <functional>
#include <iterator>
#include <utility>

#include "runner/os/proc.h"
#include "runner/text/library_names.h"

namespace rankwatch {
namespace {

bool IsNccl(const LoadedLibrary& loaded) { return loaded.library.name() == kNcclName; }

}  // namespace

std::optional<NcclMemory::Change> NcclMemory::Rescan(const NcclMemory* parent) {
  // Far cheaper to read than the mappings.
  const std::string status = ReadFile(ProcPath(pid_, "status")).value_or("");
  const std::uint64_t code_kib =
      KeyedNumber(status, "VmLib:").value_or(0) + KeyedNumber(status, "VmExe:").value_or(0);
  if (code_kib == 0 || std::exchange(code_kib_, code_kib) == code_kib) return std::nullopt;
  Change change;
  const std::vector<LoadedLibrary> old = std::exchange(libraries_, FindLibraries(pid_, libraries_));
  for (const LoadedLibrary& loaded : libraries_) {
    if (std::ranges::count(old, loaded.base, &LoadedLibrary::base) > 0) continue;
    change.loaded.push_back(loaded.library);
    if (parent && parent->last_errors_.contains(loaded.last_error)) {
      last_errors_[loaded.last_error] = parent->last_errors_.at(loaded.last_error);
      change.inherited = true;
    }
  }
  return change;
}

bool NcclMemory::HasNccl() const { return std::ranges::any_of(libraries_, IsNccl); }

std::optional<pb::Library> NcclMemory::Author(const NcclLine& warning) const {
  std::vector<LoadedLibrary> copies;
  std::ranges::copy_if(libraries_, std::back_inserter(copies), IsNccl);
  const auto narrow = [&](auto fits) {
    if (copies.size() > 1 && std::ranges::any_of(copies, fits))
      std::erase_if(copies, std::not_fn(fits));
  };
  narrow([&](const LoadedLibrary& copy) { return copy.names_functions == warning.names_function; });
  narrow([&](const LoadedLibrary& copy) { return !LastError(copy).empty(); });
  narrow([&](const LoadedLibrary& copy) { return LastError(copy) == warning.message; });
  return copies.size() == 1 ? std::optional(copies.front().library) : std::nullopt;
}

bool NcclMemory::MayHaveWarned() const {
  return std::ranges::any_of(libraries_, [&](const LoadedLibrary& copy) {
    return IsNccl(copy) && (copy.last_error == 0 || !LastError(copy).empty());
  });
}

std::vector<pb::NcclWarning> NcclMemory::TakeLastErrors() {
  std::vector<pb::NcclWarning> warnings;
  for (const LoadedLibrary& copy : libraries_) {
    const std::string text = LastError(copy);
    if (text.empty() || std::exchange(last_errors_[copy.last_error], text) == text) continue;
    pb::NcclWarning& warning = warnings.emplace_back();
    warning.set_pid(pid_);
    warning.set_text(text);
    *warning.mutable_library() = copy.library;
  }
  return warnings;
}

// Its first line, like the message of a logged one.
std::string NcclMemory::LastError(const LoadedLibrary& copy) const {
  std::string text =
      copy.last_error == 0 ? "" : ReadMemory(pid_, copy.last_error, kNcclLastErrorSize);
  text.erase(std::min({text.find('\0'), text.find('\n'), text.size()}));
  text.erase(text.find_last_not_of(" \t\r") + 1);
  return text;
}

}  // namespace rankwatch
