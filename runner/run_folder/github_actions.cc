#include "runner/run_folder/github_actions.h"

#include <cstdlib>
#include <filesystem>

#include "runner/report/github/annotations.h"

namespace rankwatch {
namespace {

std::string VariableOrEmpty(const char* name) {
  const char* value = std::getenv(name);
  return value ? value : "";
}

}  // namespace

std::string AnnotationsIfWanted(const pb::Report& report) {
  if (!IsUnderGithubActions() || VariableOrEmpty("RANKWATCH_ANNOTATIONS") == "off") return "";
  std::error_code error;
  const std::string given = VariableOrEmpty("GITHUB_WORKSPACE");
  const std::filesystem::path workspace =
      std::filesystem::canonical(given.empty() ? "." : given, error);
  return GithubAnnotations(report, [&](const std::string& file) -> std::string {
    for (const std::filesystem::path& place : {std::filesystem::path(file), workspace / file}) {
      const std::string path =
          std::filesystem::canonical(place, error).lexically_relative(workspace);
      // A virtual environment may lie in the workspace.
      if (!error && !path.starts_with("../") && path.find("-packages/") == std::string::npos)
        return path;
    }
    return "";
  });
}

bool IsUnderGithubActions() { return VariableOrEmpty("GITHUB_ACTIONS") == "true"; }

}  // namespace rankwatch
