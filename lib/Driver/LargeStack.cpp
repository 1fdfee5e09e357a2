#include "tile/Driver/Compile.h"

#include "llvm/Support/ErrorHandling.h"
#include "llvm/Support/thread.h"

#include <csetjmp>
#include <mutex>

using namespace llvm;

namespace tile {

namespace {
/// Where a thread that compiles goes when LLVM gives up.
struct Recovery {
  std::jmp_buf resume;
  std::string reason;
};
} // namespace

static thread_local Recovery *recovery = nullptr;

/// LLVM ends the process if this returns. Jumping out leaks what the
/// compilation held, which is better than losing the caller's interpreter.
static void onFatalError(void *, const char *reason, bool) {
  if (!recovery) {
    errs() << "error: " << reason << "\n";
    return;
  }
  recovery->reason = reason;
  std::longjmp(recovery->resume, 1);
}

Error runOnLargeStack(function_ref<Error()> work) {
  if (recovery)
    return work();
  static std::once_flag once;
  std::call_once(once, install_fatal_error_handler, onFatalError, nullptr);

  constexpr unsigned kStackBytes = 256 << 20;
  Recovery here;
  std::optional<Error> result;
  llvm::thread(std::optional(kStackBytes), [&] {
    recovery = &here;
    if (!setjmp(here.resume))
      result.emplace(work());
  }).join();
  if (result)
    return std::move(*result);
  return fail("LLVM cannot compile this program: " + here.reason,
              ErrorKind::Compile);
}

} // namespace tile
