// How messages name a fixture that outlives a test: NAME@PLACE#TURN.
//
// PLACE tells its definition, its scope and its parameters. With the name it is the fixture's key,
// which is the same in each worker. TURN counts the fixtures that one session has set up.
#pragma once

#include <string>

namespace rankwatch {

inline std::string FixtureName(const std::string& fixture) {
  return fixture.substr(0, fixture.find('@'));
}

inline std::string FixtureKey(const std::string& fixture) {
  return fixture.substr(0, fixture.rfind('#'));
}

}  // namespace rankwatch
