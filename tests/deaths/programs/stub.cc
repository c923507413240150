// A library whose name is all that matters: tests hide it, or copy it under the name of another.

extern "C" int StubVersion() { return 0; }
