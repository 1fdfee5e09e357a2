#include "tile/Driver/Compile.h"

#include "llvm/ADT/StringExtras.h"

#include <link.h>

using namespace llvm;

namespace tile {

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
