// What the compiler needs of the process that it runs in.

#include "tile/Driver/Compile.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ErrorHandling.h"
#include "llvm/Support/thread.h"

#include <csetjmp>
#include <link.h>
#include <mutex>
#include <unistd.h>

using namespace llvm;

/// LLVM's one use of glibc 2.36. With a private copy, a library built on Debian
/// 12 runs on Ubuntu 22.04 too.
extern "C" uint32_t arc4random() noexcept {
  uint32_t bits = 0;
  return getentropy(&bits, sizeof(bits)) == 0 ? bits : getpid();
}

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

/// Reads the linker's hash of the object that holds this function.
static int readBuildId(dl_phdr_info *object, size_t, void *result) {
  ArrayRef segments(object->dlpi_phdr, object->dlpi_phnum);
  auto offset = reinterpret_cast<uintptr_t>(&readBuildId) - object->dlpi_addr;
  if (none_of(segments, [&](const auto &segment) {
        return offset - segment.p_vaddr < segment.p_memsz;
      }))
    return 0;
  for (const auto &segment : segments) {
    if (segment.p_type != PT_NOTE)
      continue;
    uintptr_t at = object->dlpi_addr + segment.p_vaddr;
    for (uintptr_t end = at + segment.p_memsz; at < end;) {
      const auto *note = reinterpret_cast<const ElfW(Nhdr) *>(at);
      at += sizeof(*note) + alignTo(note->n_namesz, 4);
      if (note->n_type == NT_GNU_BUILD_ID)
        *static_cast<std::string *>(result) += toHex(
            {reinterpret_cast<const uint8_t *>(at), note->n_descsz}, true);
      at += alignTo(note->n_descsz, 4);
    }
  }
  return 1;
}

std::string getBuildId() {
  std::string id = TILE_VERSION "+";
  dl_iterate_phdr(readBuildId, &id);
  return id;
}

} // namespace tile
