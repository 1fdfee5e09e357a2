//===- Copy.cpp - Asynchronous copies of a few bytes ----------------------===//

#include "BulkCopy.h"

using namespace llvm;

namespace tile::sim {

/// The sources are the two addresses, and how many bytes to read; zeros make up
/// the rest.
static void decodeSmallCopy(Decoder &d) {
  bool bypassesL1 = d.require({"ca", "cg"});
  d.skipCacheHints();
  Addressing to = d.address(d.space()), from = d.address(d.space());
  uint64_t size = d.immediate();
  if (to.space != Space::Shared || from.space != Space::Global)
    d.unsupported();
  if (size != 16 && (bypassesL1 || (size != 4 && size != 8)))
    d.fail("cannot copy " + Twine(size) + " bytes");

  Slot length = d.builder.constant(size);
  if (d.operandsLeft() > unsigned(d.has("L2::cache_hint"))) {
    bool isSkipFlag = d.peekIsPredicate();
    length = d.source(b32Type);
    if (isSkipFlag)
      length = d.temporary(b32Type, length, [size](uint64_t skip) {
        return skip & 1 ? 0 : size;
      });
  }
  d.skipCachePolicy();

  d.emit(
      Instruction::Visible, {}, {to.base, from.base, length},
      [=](Warp &warp, const Instruction &instruction, LaneMask lanes) {
        if (warp.source(instruction, 2).undefinedIn(32) & lanes)
          return warp.failUndefined("decides how much is copied");
        MemoryPort port(warp);
        port.defer(warp.copies.enqueue(warp.pc));
        for (unsigned lane : EachLane{lanes}) {
          Line line;
          if (auto wanted = uint32_t(warp.source(instruction, 2).bits[lane])) {
            if (wanted > size)
              return warp.fail("cp.async is to read " + Twine(wanted) +
                               " bytes of " + Twine(size));
            std::optional<Pointer> source = port.resolve(1, from, lane, size);
            std::optional<Bytes> bytes =
                source ? port.read(*source, wanted) : std::nullopt;
            if (!bytes)
              return Step::Faulted;
            bytes->copyTo(line.data, line.undefined, wanted);
          }
          std::optional<Pointer> target = port.resolve(0, to, lane, size);
          if (!target || !port.write(*target, size, line.view()))
            return Step::Faulted;
        }
        return Step::Done;
      });
}

/// Makes the mbarrier's phase stand for the copies so far.
static void decodeArriveAfterCopies(Decoder &d) {
  d.require({"arrive"});
  bool counts = d.take("noinc");
  d.type();
  Addressing addressing = d.address(d.space());
  d.emit(Instruction::Visible, {}, addressing.base,
         [=](Warp &warp, const Instruction &, LaneMask lanes) {
           MemoryPort port(warp);
           Stamp copies = {warp.copies.agent, ++warp.copies.committed};
           for (unsigned lane : EachLane{lanes}) {
             std::optional<Pointer> pointer =
                 port.resolve(0, addressing, lane, 8);
             MBarrier *barrier =
                 pointer ? findMBarrier(warp, *pointer) : nullptr;
             if (!barrier)
               return Step::Faulted;
             barrier->arriving.advance(copies);
             if (!signal(warp, *barrier, counts, 0))
               return Step::Faulted;
           }
           return Step::Done;
         });
}

static void decodeCopy(Decoder &d) {
  enum : unsigned { Commit, Wait, CommitAndWait };
  d.require({"async"});
  bool isBulk = d.take("bulk");
  if (isBulk)
    d.requireArchitecture(90);
  std::optional<unsigned> action =
      d.takeAny({"commit_group", "wait_group", "wait_all"});
  if (!action)
    return isBulk               ? decodeBulkCopy(d, d.take("reduce"))
           : d.take("mbarrier") ? decodeArriveAfterCopies(d)
                                : decodeSmallCopy(d);

  bool commits = action != Wait, waits = action != Commit;
  uint64_t pending = commits ? 0 : d.immediate();
  bool waitsForWrites = isBulk && waits && !d.take("read");
  d.emit(Instruction::Visible, {}, {},
         [=](Warp &warp, const Instruction &, LaneMask) {
           AsyncQueue &queue = isBulk ? warp.bulkCopies : warp.copies;
           queue.committed += commits;
           if (waits)
             queue.complete(queue.allBut(pending), warp.clock);
           if (waitsForWrites)
             warp.clock.advance(
                 {warp.cluster.agent(AgentGroup::BulkWrites, warp.id),
                  queue.allBut(pending)});
           return Step::Done;
         });
}

static constexpr Family families[] = {{"cp", decodeCopy}};
const ArrayRef<Family> copyFamilies = families;

} // namespace tile::sim
