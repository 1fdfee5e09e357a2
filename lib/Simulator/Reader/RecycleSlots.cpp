//===- RecycleSlots.cpp - Let short-lived registers share slots -----------===//
//
// PTX has a register for every value. Most are written once and read within a
// few instructions, with no label in between. No path can enter such a stretch
// but at its start, so the register's slot is free again at its end.
//
//===----------------------------------------------------------------------===//

#include "KernelBuilder.h"

#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace tile::sim {
namespace {

struct Lifetime {
  /// The number of labels before the first mention.
  std::optional<unsigned> stretch;
  size_t lastMention = 0;
  bool recyclable = false;
  std::optional<Slot> slot;
};

} // namespace

/// Visits the reads before the writes.
template <typename Visit>
static void forEachRegister(Instruction &instruction, Visit visit) {
  if (instruction.guard && *instruction.guard >= 0)
    visit(*instruction.guard, false);
  for (Slot &source : instruction.sources)
    if (source >= 0)
      visit(source, false);
  for (Slot &result : instruction.results)
    visit(result, true);
}

static std::vector<Lifetime> findLifetimes(Kernel &kernel) {
  BitVector isTarget(kernel.code.size());
  for (const Instruction &instruction : kernel.code)
    if (instruction.kind == Instruction::Branch)
      isTarget.set(instruction.target);

  std::vector<Lifetime> lifetimes(kernel.numSlots);
  unsigned stretch = 0;
  for (size_t pc = 0; pc < kernel.code.size(); ++pc) {
    Instruction &instruction = kernel.code[pc];
    stretch += isTarget[pc];
    forEachRegister(instruction, [&](Slot slot, bool isWrite) {
      Lifetime &lifetime = lifetimes[slot];
      if (!lifetime.stretch) {
        lifetime.stretch = stretch;
        lifetime.recyclable = isWrite && !instruction.guard;
      }
      lifetime.lastMention = pc;
      if (lifetime.stretch != stretch ||
          instruction.kind == Instruction::Wgmma || instruction.isCopy)
        lifetime.recyclable = false;
    });
  }
  return lifetimes;
}

void recycleSlots(Kernel &kernel) {
  std::vector<Lifetime> lifetimes = findLifetimes(kernel);
  Slot used = 0;
  for (SpecialRegister &special : kernel.specials) {
    lifetimes[special.slot] = {.slot = used};
    special.slot = used++;
  }

  SmallVector<Slot> free, ending;
  for (size_t pc = 0; pc < kernel.code.size(); ++pc) {
    forEachRegister(kernel.code[pc], [&](Slot &slot, bool) {
      Lifetime &lifetime = lifetimes[slot];
      if (!lifetime.slot)
        lifetime.slot =
            lifetime.recyclable && !free.empty() ? free.pop_back_val() : used++;
      slot = *lifetime.slot;
      if (lifetime.lastMention == pc &&
          std::exchange(lifetime.recyclable, false))
        ending.push_back(slot);
    });
    free.append(ending);
    ending.clear();
  }
  kernel.numSlots = used;
}

} // namespace tile::sim
