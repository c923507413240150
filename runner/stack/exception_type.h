#pragma once
#include <string>

namespace rankwatch {

// The type of the Python exception that a failure's message starts with, without its module. Empty
// for any other message.
std::string ExceptionTypeOf(const std::string& message);

// That of the last traceback in a program's output.
std::string LastExceptionTypeIn(const std::string& output);

}  // namespace rankwatch
