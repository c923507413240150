// Built with -O2: only the debug information knows the two inner frames.

namespace {

int* volatile output = nullptr;

[[gnu::always_inline]] inline void StoreToken(int* slot, int token) { *slot = token; }

[[gnu::always_inline]] inline void AppendToken(int token) { StoreToken(output + 2, token); }

}  // namespace

extern "C" void FaultInInlinedCode() { AppendToken(7); }
