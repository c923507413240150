#pragma once

#include <string>

#include "proto/comparison.pb.h"
#include "runner/report/comparison/label_matrix.h"

namespace rankwatch {

// A comment for a pull request: the answer, the matrix, the new failures with their causes, what
// changed in the environment, and the other changes folded away. It always fits GitHub's 65,536
// characters; what is cut is marked. Throws as LabelMatrix does.
std::string ComparisonMarkdown(const pb::Comparison& comparison, const MatrixAxes& axes);

}  // namespace rankwatch
