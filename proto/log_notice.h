#pragma once

#include <string>
#include <utility>

#include "proto/control.pb.h"

namespace rankwatch {

// A line for rankwatch.log. `text` must be valid UTF-8.
inline pb::Notice LogNotice(bool is_warning, std::string text) {
  pb::Notice notice;
  notice.mutable_log()->set_is_warning(is_warning);
  notice.mutable_log()->set_text(std::move(text));
  return notice;
}

}  // namespace rankwatch
