// Never reaches main(): the loader cannot find libstub.so.

extern "C" int StubVersion();

int main() { return StubVersion(); }
