// What most layers include. Parsing it is half the work of the sanitized build and of clang-tidy,
// so both precompile it. The default build goes without, and so notices a missing #include.

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <ranges>
#include <set>
#include <sstream>
#include <thread>

#include "proto/control.pb.h"
#include "proto/report.pb.h"
