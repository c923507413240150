#pragma once
#include <functional>
#include <string>

#include "proto/report.pb.h"

namespace rankwatch {

// A file's path within the repository, or empty if it is none of the repository's.
using RepositoryPath = std::function<std::string(const std::string& file)>;

// The workflow commands that GitHub Actions shows at a file and line: findings, then plain
// failures. A step may have ten of each level.
std::string GithubAnnotations(const pb::Report& report, const RepositoryPath& path_of);

}  // namespace rankwatch
