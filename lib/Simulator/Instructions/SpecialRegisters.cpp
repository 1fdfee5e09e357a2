//===- SpecialRegisters.cpp - Registers such as %tid ----------------------===//

#include "../Machine/Cluster.h"
#include "../Reader/KernelBuilder.h"

#include "llvm/ADT/StringSwitch.h"

using namespace llvm;

namespace tile::sim {

using Vector = Dim3 (*)(const Warp &, unsigned lane);
using Scalar = uint64_t (*)(const Warp &, unsigned lane);

static Vector findVector(StringRef name) {
  return StringSwitch<Vector>(name)
      .Case("%tid",
            [](const Warp &w, unsigned lane) {
              return delinearize(w.index * warpSize + lane,
                                 w.cluster.device.launch.block);
            })
      .Case("%ntid", [](const Warp &w,
                        unsigned) { return w.cluster.device.launch.block; })
      .Case("%ctaid", [](const Warp &w, unsigned) { return w.block.id; })
      .Case("%nctaid", [](const Warp &w,
                          unsigned) { return w.cluster.device.launch.grid; })
      .Case("%clusterid",
            [](const Warp &w, unsigned) {
              return delinearize(w.cluster.index, w.cluster.device.clusterGrid);
            })
      .Case(
          "%nclusterid",
          [](const Warp &w, unsigned) { return w.cluster.device.clusterGrid; })
      .Case("%cluster_ctaid",
            [](const Warp &w, unsigned) {
              return delinearize(w.block.rank, w.kernel.cluster);
            })
      .Case("%cluster_nctaid",
            [](const Warp &w, unsigned) { return w.kernel.cluster; })
      .Default(nullptr);
}

static Scalar findScalar(StringRef name) {
  using u64 = uint64_t;
  return StringSwitch<Scalar>(name)
      .Case("WARP_SZ", [](const Warp &, unsigned) -> u64 { return warpSize; })
      .Case("%laneid", [](const Warp &, unsigned lane) -> u64 { return lane; })
      .Case("%lanemask_eq",
            [](const Warp &, unsigned lane) { return u64(1) << lane; })
      .Case("%lanemask_lt",
            [](const Warp &, unsigned lane) { return (u64(1) << lane) - 1; })
      .Case("%lanemask_le",
            [](const Warp &, unsigned lane) { return (u64(2) << lane) - 1; })
      .Case("%lanemask_ge",
            [](const Warp &, unsigned lane) { return -(u64(1) << lane); })
      .Case("%lanemask_gt",
            [](const Warp &, unsigned lane) { return -(u64(2) << lane); })
      .Case("%warpid", [](const Warp &w, unsigned) -> u64 { return w.index; })
      .Case(
          "%nwarpid",
          [](const Warp &, unsigned) -> u64 { return warpsPerMultiprocessor; })
      .Case("%smid",
            [](const Warp &w, unsigned) {
              return linearize(w.block.id, w.cluster.device.launch.grid) %
                     multiprocessors;
            })
      .Case("%nsmid",
            [](const Warp &, unsigned) -> u64 { return multiprocessors; })
      .Case("%cluster_ctarank",
            [](const Warp &w, unsigned) -> u64 { return w.block.rank; })
      .Case("%cluster_nctarank",
            [](const Warp &w, unsigned) { return volume(w.kernel.cluster); })
      .Case("%dynamic_smem_size",
            [](const Warp &w, unsigned) -> u64 {
              return w.cluster.device.launch.dynamicSharedBytes;
            })
      .Case("%total_smem_size",
            [](const Warp &w, unsigned) -> u64 {
              return w.block.shared.size() - sharedStart;
            })
      .Default(nullptr);
}

decltype(SpecialRegister::value) findSpecialRegister(StringRef name) {
  auto [base, component] = name.split('.');
  size_t axis = component.size() == 1 ? StringRef("xyz").find(component)
                                      : StringRef::npos;
  if (Vector vector = findVector(base); vector && axis != StringRef::npos)
    return [=](const Warp &warp, unsigned lane) {
      return vector(warp, lane)[axis];
    };
  return findScalar(name);
}

} // namespace tile::sim
