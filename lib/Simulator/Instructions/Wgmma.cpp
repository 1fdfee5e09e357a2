//===- Wgmma.cpp - Tensor-core instructions of a warpgroup ----------------===//
//
// Each of the four warps computes its own 16 rows when it issues the wgmma. The
// registers and the shared memory involved then stay busy until the wait.
//
//===----------------------------------------------------------------------===//

#include "../TensorMap.h"
#include "MatrixProduct.h"
#include "Memory.h"

#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace tile::sim {
namespace {

constexpr unsigned chunkBytes = SharedMemory::lineBytes, rowsPerWarp = 16;

/// Where an operand lies in shared memory. It is made of core matrices, each of
/// eight chunks of 16 bytes.
class Descriptor {
public:
  explicit Descriptor(uint64_t bits)
      : start(field(bits)), leading(field(bits >> 16)),
        stride(field(bits >> 32)), phase((bits >> 49 & 7) << 7),
        span(bits >> 62 ? 256 >> (bits >> 62) : 0) {}

  /// The address of a chunk that runs along K.
  uint64_t alongK(unsigned line, unsigned chunk) const {
    return place(line / 8 * stride + line % 8 * pitch() +
                 chunk * (span ? chunkBytes : leading));
  }

  /// The address of a chunk that runs along M or N.
  uint64_t acrossK(unsigned k, unsigned chunk) const {
    if (!span)
      return place(k / 8 * leading + k % 8 * pitch() + chunk * stride);
    unsigned byte = chunk * chunkBytes;
    return place(k / 8 * stride + k % 8 * pitch() + byte / span * leading +
                 byte % span);
  }

private:
  static uint32_t field(uint64_t bits) { return (bits & 0x3fff) << 4; }
  uint32_t pitch() const { return std::max(span, chunkBytes); }
  uint32_t place(uint32_t offset) const {
    return swizzle(start + offset - phase, span) + phase;
  }

  uint32_t start, leading, stride, phase, span;
};

/// The sources are B's descriptor, whether to accumulate, and A.
struct Wgmma {
  explicit Wgmma(Decoder &d) : shape(d) {}

  template <typename Set>
  bool readShared(MemoryPort &port, Descriptor descriptor, unsigned firstLine,
                  unsigned lines, bool transposed, Set set) const;
  Step checkIssue(Warp &warp, const Instruction &instruction) const;
  Step execute(Warp &warp, const Instruction &instruction,
               LaneMask lanes) const;

  ProductShape shape;
  bool aInRegisters = false, transposesA = false, transposesB = false;
  bool negates = false;
};

} // namespace

/// Calls `set(line, k, element)` for rows of A or columns of B.
template <typename Set>
bool Wgmma::readShared(MemoryPort &port, Descriptor descriptor,
                       unsigned firstLine, unsigned lines, bool transposed,
                       Set set) const {
  unsigned bytes = shape.a.bytes(), perChunk = chunkBytes / bytes;
  for (unsigned line = 0; line < lines; line += transposed ? perChunk : 1) {
    for (unsigned k = 0; k < shape.k; k += transposed ? 1 : perChunk) {
      uint64_t address =
          transposed ? descriptor.acrossK(k, (firstLine + line) / perChunk)
                     : descriptor.alongK(firstLine + line, k / perChunk);
      std::optional<Bytes> chunk =
          port.read({address, Space::Shared}, chunkBytes);
      if (!chunk)
        return false;
      for (unsigned i = 0; i < perChunk; ++i)
        set(line + (transposed ? i : 0), k + (transposed ? 0 : i),
            chunk->load(i * bytes, bytes));
    }
  }
  return true;
}

Step Wgmma::checkIssue(Warp &warp, const Instruction &instruction) const {
  if (alignTo(warp.index + 1, warpsPerGroup) >
      warp.cluster.device.warpsPerBlock)
    return warp.fail("a wgmma needs a whole warpgroup of 128 threads");
  if (!warp.hasWgmmaFence)
    return warp.fail("a wgmma.fence is missing before the first wgmma");
  if (warp.source(instruction, 0).undefinedLanes ||
      warp.source(instruction, 1).undefinedIn(1) ||
      (!aInRegisters && warp.source(instruction, 2).undefinedLanes))
    return warp.failUndefined("is used as an address");
  for (Slot slot : instruction.sources)
    if (warp[slot].busyWriting && warp[slot].busyUntil > warp.wgmmas.completed)
      return warp.failBusyRegister();
  for (unsigned descriptor : {0, aInRegisters ? 0 : 2})
    if (!all_equal(warp.source(instruction, descriptor).bits))
      return warp.fail(
          "the lanes of a warp give a wgmma different descriptors");
  return Step::Done;
}

Step Wgmma::execute(Warp &warp, const Instruction &instruction,
                    LaneMask lanes) const {
  if (std::optional<Step> step = requireWholeWarp(warp, lanes))
    return *step;
  if (checkIssue(warp, instruction) == Step::Faulted)
    return Step::Faulted;
  Stamp stamp = warp.wgmmas.enqueue(warp.pc);
  MemoryPort port(warp);
  port.defer(stamp);
  port.useAsyncProxy();
  port.uncounted();

  MatrixProduct product(shape);
  ArrayRef<Slot> a = ArrayRef(instruction.sources)
                         .slice(2, aInRegisters ? shape.registersOfA() : 1),
                 d = instruction.results;
  if (aInRegisters)
    product.readA(warp, a);
  else if (!readShared(port, Descriptor(warp[a[0]].bits[0]),
                       warp.index % warpsPerGroup * rowsPerWarp, rowsPerWarp,
                       transposesA,
                       [&](unsigned row, unsigned k, Value element) {
                         product.setA(row, k, element);
                       }))
    return Step::Faulted;
  if (!readShared(port, Descriptor(warp.source(instruction, 0).bits[0]), 0,
                  shape.n, transposesB,
                  [&](unsigned column, unsigned k, Value element) {
                    product.setB(k, column, element);
                  }))
    return Step::Faulted;
  product.accumulate(
      warp, d, warp.source(instruction, 1).bits[0] & 1 ? d : ArrayRef<Slot>(),
      negates);

  auto reserve = [&](ArrayRef<Slot> slots, bool writing) {
    for (Slot slot :
         make_filter_range(slots, [](Slot slot) { return slot >= 0; })) {
      warp.mutableRegister(slot).busyUntil = stamp.time;
      warp.mutableRegister(slot).busyWriting = writing;
    }
  };
  if (aInRegisters)
    reserve(a, /*writing=*/false);
  reserve(d, /*writing=*/true);
  return Step::Done;
}

static void decodeProduct(Decoder &d) {
  Wgmma wgmma(d);
  ProductShape &shape = wgmma.shape;
  if (shape.m != 64 || shape.n == 0 || shape.n % 8 ||
      shape.n > MatrixProduct::maxN || shape.a.bits == 64 ||
      shape.k != 256U / shape.a.bits)
    return d.unsupported();
  shape.m = rowsPerWarp;

  Slots results = d.results(shape.registersOf(shape.d));
  wgmma.aInRegisters = d.peek().kind == syntax::Operand::List;
  Slots a = d.sources(wgmma.aInRegisters ? shape.registersOfA() : 1, b64Type);
  Slots sources = {d.source(b64Type), d.source(predType)};
  sources.append(a);
  for (unsigned operand = 0; shape.a.isFloat() && operand < 2; ++operand) {
    auto scale = int64_t(d.immediate());
    if (scale != 1 && scale != -1)
      d.fail("can scale an operand only by 1 or -1");
    wgmma.negates ^= scale < 0;
  }
  if (shape.a.bits == 16) {
    wgmma.transposesA = !wgmma.aInRegisters && d.immediate();
    wgmma.transposesB = d.immediate();
  }
  d.emit(Instruction::Wgmma, results, sources,
         std::bind_front(&Wgmma::execute, wgmma));
}

/// The wait covers the work of the whole warpgroup, so all four warps must
/// have issued their share.
static Step waitForGroups(uint64_t pending, Warp &warp, const Instruction &,
                          LaneMask) {
  Time group = warp.wgmmas.allBut(pending);
  for (const Warp &other : warp.cluster.warps)
    if (other.wgmmas.agent == warp.wgmmas.agent &&
        other.wgmmas.committed < group)
      return Step::Blocked;
  warp.wgmmas.complete(group, warp.clock);
  return Step::Done;
}

static void decodeWgmma(Decoder &d) {
  enum { Product, Fence, Commit, Wait };
  d.requireArchitecture(90);
  unsigned action =
      d.require({"mma_async", "fence", "commit_group", "wait_group"});
  if (action == Product)
    return decodeProduct(d);
  d.require({"sync"});
  d.require({"aligned"});
  if (action == Wait) {
    d.emit(Instruction::Visible, {}, {},
           std::bind_front(waitForGroups, d.immediate()));
    return;
  }
  d.emit(Instruction::Visible, {}, {},
         [action](Warp &warp, const Instruction &, LaneMask lanes) {
           if (std::optional<Step> step = requireWholeWarp(warp, lanes))
             return *step;
           warp.hasWgmmaFence |= action == Fence;
           warp.wgmmas.committed += action == Commit;
           return Step::Done;
         });
}

static constexpr Family families[] = {{"wgmma", decodeWgmma}};
const ArrayRef<Family> wgmmaFamilies = families;

} // namespace tile::sim
