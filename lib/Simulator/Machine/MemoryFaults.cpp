//===- MemoryFaults.cpp - Say what was wrong with an access ---------------===//

#include "MemoryPort.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace tile::sim {

void MemoryPort::failMisaligned(Pointer pointer, unsigned alignment) {
  uint64_t address = pointer.address;
  const Allocation *allocation =
      pointer.space == Space::Global
          ? device.global.intended(address, pointer.origin)
          : nullptr;
  std::string where =
      allocation ? allocation->describe(address)
                 : "0x" + utohexstr(pointer.address, /*LowerCase=*/true);
  warp.fail("misaligned access at " + where +
            ": the address must be a multiple of " + Twine(alignment) +
            " bytes, but is " + Twine(address % alignment) + " past one");
}

void MemoryPort::failOutOfBounds(Pointer pointer, unsigned size,
                                 StringRef action) {
  std::string text = (action + " out of bounds: ").str();
  if (const Allocation *allocation =
          device.global.intended(pointer.address, pointer.origin)) {
    bool startsInside = allocation->contains(pointer.address, 1);
    std::vector<int64_t> extents = allocation->extents();
    text += allocation->describe(startsInside
                                     ? allocation->address + allocation->bytes
                                     : pointer.address) +
            ", but " + allocation->name + " has " +
            join(map_range(extents, itostr), "x") + " elements";
  } else {
    text += "the " + utostr(size) + " bytes at 0x" +
            utohexstr(pointer.address, /*LowerCase=*/true) +
            " are in no buffer";
  }
  if (pointer.overflowed)
    text += "; a 32-bit offset overflowed on the way, so compute it in 64 bits";
  warp.fail(text);
}

void MemoryPort::failRace(const Allocation &allocation,
                          const GlobalConflict &conflict,
                          GlobalAccess::Kind kind) {
  static constexpr StringLiteral verbs[] = {"reads", "writes", "polls",
                                            "atomically updates"};
  std::string other = device.describeProgram(device.blockId(
      conflict.other.cluster, conflict.other.warp / device.warpsPerBlock));
  bool bothWrite = kind == GlobalAccess::Write && conflict.kind == kind;
  warp.fail("race on " + allocation.describe(conflict.address) +
                ": this program " + verbs[kind] + " it and " + other + " " +
                verbs[conflict.kind] + (bothWrite ? " another value" : " it") +
                ", with no acquire and release to order them",
            {warp.noteAt(conflict.other.pc,
                         other + " " + verbs[conflict.kind] + " it here")});
}

void MemoryPort::explainStaleRead(const Allocation &allocation,
                                  const GlobalConflict &conflict) {
  std::string element = allocation.describe(conflict.address);
  cluster.staleRead = {
      warp.noteAt(
          warp.pc,
          "this load of " + element +
              " has no defined value: it is in a race with another warp"),
      warp.noteAt(conflict.other.pc,
                  "that warp writes here, and no barrier lies between")};
}

void MemoryPort::failRace(const SharedConflict &conflict, Pointer pointer,
                          StringRef action) {
  Agent agent = conflict.other.stamp.agent;
  std::string other = agent == warp.id
                          ? "another lane"
                          : "warp " + utostr(agent % device.warpsPerBlock);
  StringRef missing = "a barrier";
  if (AgentGroup group = cluster.groupOf(agent); group >= AgentGroup::Copies) {
    other = group == AgentGroup::Wgmmas   ? "a wgmma"
            : group == AgentGroup::Copies ? "a cp.async"
                                          : "a bulk copy";
    missing = "a wait, or a barrier after it,";
  }
  if (conflict.kind == SharedConflict::WithUnfencedWrite) {
    other = "warp " + utostr(agent % device.warpsPerBlock);
    missing = "a fence.proxy.async";
  }
  StringRef verb =
      conflict.kind == SharedConflict::WithRead ? "reads" : "writes";
  warp.fail("race on byte " +
                Twine((pointer.address & sharedOffsetMask) - sharedStart) +
                " of shared memory: warp " + Twine(warp.index) + " " + action +
                " what " + other + " " + verb + "; " + missing + " is missing",
            {warp.noteAt(conflict.other.pc, other + " " + verb + " it here")});
}

} // namespace tile::sim
