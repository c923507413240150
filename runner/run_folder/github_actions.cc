#include "runner/run_folder/github_actions.h"

#include <cstdlib>
#include <filesystem>

#include "runner/report/github/annotations.h"

namespace rankwatch {

std::string AnnotationsIfWanted(const pb::Report& report) {
  const auto variable = [](const char* name) -> std::string {
    const char* value = std::getenv(name);
    return value ? value : "";
  };
  if (variable("GITHUB_ACTIONS") != "true" || variable("RANKWATCH_ANNOTATIONS") == "off") return "";
  std::error_code error;
  const std::string given = variable("GITHUB_WORKSPACE");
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

}  // namespace rankwatch
