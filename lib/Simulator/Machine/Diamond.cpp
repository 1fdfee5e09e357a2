//===- Diamond.cpp - Branches that only compute ---------------------------===//
//
// Takes one path from the branch to an instruction with an effect. The join is
// the first instruction on that path which no other path jumps over.
//
//===----------------------------------------------------------------------===//

#include "Diamond.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SetVector.h"

using namespace llvm;

namespace tile::sim {

/// An instruction with an effect has none.
static SmallVector<uint32_t, 2> successors(const Kernel &kernel, uint32_t pc) {
  const Instruction &instruction = kernel.code[pc];
  if (instruction.kind == Instruction::Lanewise ||
      instruction.kind == Instruction::Private)
    return {pc + 1};
  if (instruction.kind != Instruction::Branch)
    return {};
  if (instruction.guard)
    return {instruction.target, pc + 1};
  return {instruction.target};
}

static std::vector<uint32_t> pathToEffect(const Kernel &kernel,
                                          uint32_t branch) {
  DenseMap<uint32_t, uint32_t> cameFrom = {{branch, branch}};
  std::vector<uint32_t> queue = {branch};
  for (size_t i = 0; i < queue.size(); ++i) {
    SmallVector<uint32_t, 2> next = successors(kernel, queue[i]);
    if (next.empty()) {
      std::vector<uint32_t> path = {queue[i]};
      while (path.back() != branch)
        path.push_back(cameFrom[path.back()]);
      return {path.rbegin(), path.rend()};
    }
    for (uint32_t pc : next)
      if (cameFrom.try_emplace(pc, queue[i]).second)
        queue.push_back(pc);
  }
  return {};
}

std::optional<Diamond> findDiamond(const Kernel &kernel, uint32_t branch) {
  std::vector<uint32_t> path = pathToEffect(kernel, branch);
  DenseMap<uint32_t, size_t> positions;
  for (auto [position, pc] : enumerate(path))
    positions[pc] = position;

  DenseSet<uint32_t> visited;
  SetVector<Slot, std::vector<Slot>> written;
  size_t furthest = 0;
  for (size_t position = 0; position < path.size(); ++position) {
    if (position > 0 && furthest == position)
      return Diamond{path[position], written.takeVector()};
    for (SmallVector<uint32_t> work = {path[position]}; !work.empty();) {
      uint32_t pc = work.pop_back_val();
      written.insert_range(kernel.code[pc].results);
      SmallVector<uint32_t, 2> next = successors(kernel, pc);
      if (next.empty())
        return std::nullopt;
      for (uint32_t successor : next) {
        if (auto onPath = positions.find(successor); onPath != positions.end())
          furthest = std::max(furthest, onPath->second);
        else if (visited.insert(successor).second)
          work.push_back(successor);
      }
    }
  }
  return std::nullopt;
}

} // namespace tile::sim
