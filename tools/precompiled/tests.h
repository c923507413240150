// The same as libraries.h, for unit tests.

#include <gmock/gmock.h>

#include "tools/precompiled/libraries.h"
