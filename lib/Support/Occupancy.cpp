#include "tile/Support/Occupancy.h"

#include "llvm/Support/MathExtras.h"

using namespace llvm;

namespace tile {

Occupancy getOccupancy(TargetInfo target, unsigned threads,
                       unsigned sharedBytes, unsigned registers) {
  // The driver keeps some shared memory for each block. A warp's registers all
  // come from one quarter of the multiprocessor.
  constexpr unsigned kReservedBytes = 1024, kSharedUnit = 128;
  constexpr unsigned kQuarterRegisters = 16384, kRegisterUnit = 256;
  unsigned warps = std::max<unsigned>(divideCeil(threads, 32), 1);

  auto warpsThatFit = [&] {
    return 4 * (kQuarterRegisters / alignTo(32 * registers, kRegisterUnit));
  };
  std::pair<StringRef, uint64_t> rooms[] = {
      {"registers", registers ? warpsThatFit() / warps : UINT64_MAX},
      {"shared memory", (target.getSharedBytes() + kReservedBytes) /
                            alignTo(sharedBytes + kReservedBytes, kSharedUnit)},
      {"threads", target.getResidentWarps() / warps},
      {"the number of blocks", target.getResidentBlocks()}};
  Occupancy occupancy{UINT32_MAX, {}};
  for (auto [resource, blocks] : rooms) {
    if (blocks < occupancy.blocks)
      occupancy = {static_cast<unsigned>(blocks), {}};
    if (blocks == occupancy.blocks)
      occupancy.limits.push_back(resource);
  }
  return occupancy;
}

unsigned getMostRegisters(unsigned threads) {
  constexpr uint64_t kOfThread = 255, kOfBlock = 65536;
  return std::min(kOfThread, alignDown(kOfBlock / alignTo<128>(threads), 8));
}

} // namespace tile
