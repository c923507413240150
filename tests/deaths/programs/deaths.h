// The functions of libdeaths.so that others in it build on.
#pragma once

extern "C" {

void WriteThroughNull();
void OverflowStack();
[[noreturn]] void SleepForever();

}  // extern "C"
