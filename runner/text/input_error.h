#pragma once

#include <stdexcept>

namespace rankwatch {

// Bad usage or input. The message is for the user, whole, and rankwatch exits with status 2.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace rankwatch
