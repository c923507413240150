#pragma once
#include <pugixml.hpp>
#include <string>

namespace rankwatch {

// A whole page that loads nothing, with the styles of page/. It has the scripts there too, unless
// the `data` that they draw is empty.
std::string FramedPage(std::string_view title, const pugi::xml_document& body,
                       std::string_view data);

}  // namespace rankwatch
