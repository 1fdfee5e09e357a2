//===- BulkCopy.cpp - Copies by the tensor memory accelerator -------------===//

#include "BulkCopy.h"
#include "../TensorMap.h"
#include "Float.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/Endian.h"

using namespace llvm;

namespace tile::sim {
namespace {

constexpr unsigned chunkBytes = SharedMemory::lineBytes;

/// Bytes that are contiguous in global memory, and where they lie in the box.
struct Run {
  Pointer global;
  uint32_t boxOffset;
  uint32_t bytes;
};

/// What one lane asks to be copied. What no run covers is outside the tensor.
struct Box {
  uint32_t bytes = 0;
  unsigned swizzleBytes = 0;
  std::vector<Run> runs;

  Pointer chunkAt(Pointer shared, uint32_t offset) const {
    return {swizzle(shared.address + offset, swizzleBytes), Space::Shared};
  }
};

struct BulkCopy {
  /// The order of the sources. `Extent` is the size or the first coordinate.
  enum Source : uint8_t { Shared, Global, Barrier, Receivers, Extent };

  std::optional<Box> describeRange(Warp &warp, const Instruction &instruction,
                                   Pointer start, unsigned lane) const;
  std::optional<Box> describeTile(Warp &warp, const Instruction &instruction,
                                  Pointer map, unsigned lane) const;
  bool load(Warp &warp, MemoryPort &port, const Box &box, Pointer target,
            Pointer barrier, uint16_t receivers) const;
  bool store(Warp &warp, MemoryPort &port, const Box &box,
             Pointer source) const;
  Step execute(Warp &warp, const Instruction &instruction,
               LaneMask lanes) const;

  /// 0 for a copy without a tensor map.
  unsigned rank = 0;
  bool isLoad = false, multicasts = false, adds = false;
  Addressing shared, global, mbarrier;
};

} // namespace

static std::optional<TensorMap> readTensorMap(Warp &warp, Pointer pointer) {
  MemoryPort port(warp);
  port.uncounted();
  TensorMapBytes encoded;
  for (unsigned offset = 0; offset < encoded.size(); offset += chunkBytes) {
    std::optional<Bytes> bytes = port.read(pointer + offset, chunkBytes);
    if (!bytes)
      return std::nullopt;
    std::copy_n(bytes->data, chunkBytes, &encoded[offset]);
  }
  auto map = std::bit_cast<TensorMap>(encoded);
  std::optional<std::string> flaw = map.findFlaw();
  if (pointer.space == Space::Local || pointer.space == Space::Shared)
    flaw = "it must be in a parameter, or in constant or global memory";
  if (!flaw)
    return map;
  warp.fail("invalid tensor map: " + *flaw);
  return std::nullopt;
}

std::optional<Box> BulkCopy::describeRange(Warp &warp,
                                           const Instruction &instruction,
                                           Pointer start, unsigned lane) const {
  Box box{.bytes = uint32_t(warp.source(instruction, Extent).bits[lane])};
  if (box.bytes % chunkBytes || box.bytes > warp.block.shared.size()) {
    warp.fail("a bulk copy moves a multiple of 16 bytes that fits in shared "
              "memory, not " +
              Twine(box.bytes));
    return std::nullopt;
  }
  for (uint32_t offset = 0; offset < box.bytes; offset += chunkBytes)
    box.runs.push_back({start + offset, offset, chunkBytes});
  return box;
}

std::optional<Box> BulkCopy::describeTile(Warp &warp,
                                          const Instruction &instruction,
                                          Pointer pointer,
                                          unsigned lane) const {
  std::optional<TensorMap> map = readTensorMap(warp, pointer);
  if (!map)
    return std::nullopt;
  int64_t corner[TensorMap::maxRank] = {};
  for (unsigned axis = 0; axis < rank; ++axis)
    corner[axis] = int32_t(warp.source(instruction, Extent + axis).bits[lane]);
  auto fail = [&](const Twine &text) {
    warp.fail(text);
    return std::nullopt;
  };
  if (map->rank != rank)
    return fail("the copy has rank " + Twine(rank) +
                ", but its tensor map has rank " + Twine(map->rank));
  if (corner[0] * map->elementBytes % chunkBytes)
    return fail("misaligned tensor copy: the innermost coordinate " +
                Twine(corner[0]) + " is not at a multiple of 16 bytes");
  if (adds && map->elementBytes != sizeof(float))
    return fail("the simulator can add only f32 by a tensor copy");
  if (!isLoad && *min_element(corner) < 0)
    return fail("a tensor store cannot start at a negative coordinate");

  Box box{uint32_t(map->rowBytes() * map->boxRows()), map->swizzleBytes, {}};
  Pointer base{map->base, Space::Global,
               warp.cluster.device.global.originOf(map->origin)};
  // The hardware stores whole chunks, even across the end of a row.
  uint64_t width =
      alignTo(map->extents[0], isLoad ? 1 : chunkBytes / map->elementBytes);
  int64_t first = std::max<int64_t>(corner[0], 0),
          end = std::min<int64_t>(corner[0] + map->box[0], int64_t(width));
  for (uint64_t row = 0; first < end && row < map->boxRows(); ++row) {
    uint64_t offset = first * map->elementBytes, rest = row;
    bool inside = true;
    for (unsigned axis = 1; axis < TensorMap::maxRank;
         rest /= map->box[axis++]) {
      uint64_t coordinate = corner[axis] + rest % map->box[axis];
      inside &= coordinate < map->extents[axis];
      offset += coordinate * map->strides[axis - 1];
    }
    if (inside)
      box.runs.push_back({base + offset,
                          uint32_t(row * map->rowBytes() +
                                   (first - corner[0]) * map->elementBytes),
                          uint32_t((end - first) * map->elementBytes)});
  }
  return box;
}

bool BulkCopy::load(Warp &warp, MemoryPort &port, const Box &box,
                    Pointer target, Pointer barrier, uint16_t receivers) const {
  Stamp read;
  if (multicasts)
    read = {warp.cluster.agent(AgentGroup::Multicasts, warp.id),
            ++warp.multicasts};
  else if (const MBarrier *completion = findMBarrier(warp, barrier))
    read = completion->stamp();
  else
    return false;
  port.defer(read);
  std::vector<uint8_t> data(box.bytes), undefined(box.bytes);
  for (const Run &run : box.runs) {
    std::optional<Bytes> bytes = port.read(run.global, run.bytes);
    if (!bytes)
      return false;
    bytes->copyTo(&data[run.boxOffset], &undefined[run.boxOffset], run.bytes);
  }
  for (unsigned receiver : EachLane{multicasts ? receivers : 1U}) {
    MBarrier *completion =
        findMBarrier(warp, multicasts ? barrier.inBlock(receiver) : barrier);
    if (!completion)
      return false;
    completion->arriving.advance(read);
    port.defer(completion->stamp());
    Pointer start = multicasts ? target.inBlock(receiver) : target;
    for (uint32_t offset = 0; offset < box.bytes; offset += chunkBytes)
      if (!port.write(box.chunkAt(start, offset), chunkBytes,
                      {&data[offset], &undefined[offset]}))
        return false;
    if (!signal(warp, *completion, 0, box.bytes))
      return false;
  }
  return true;
}

/// Adds the f32 that `run` is about to replace to those in `data`. Unlike
/// `red`, the copy engine keeps subnormals.
static bool addOldValues(MemoryPort &port, const Run &run, uint8_t *data,
                         uint8_t *undefined) {
  std::optional<Bytes> old =
      port.readForUpdate(run.global, run.bytes, sizeof(float));
  for (unsigned at = 0; old && at < run.bytes; at += sizeof(float)) {
    Value a = old->load(at, sizeof(float)),
          b = Bytes{data, undefined}.load(at, sizeof(float));
    double sum = f32.decode(a.bits) + f32.decode(b.bits);
    support::endian::write32le(data + at, f32.encode(sum));
    std::fill_n(undefined + at, sizeof(float),
                a.undefined | b.undefined ? 0xff : 0);
  }
  return old.has_value();
}

bool BulkCopy::store(Warp &warp, MemoryPort &port, const Box &box,
                     Pointer source) const {
  Stamp read = warp.bulkCopies.enqueue(warp.pc);
  port.defer(read);
  std::vector<uint8_t> data(box.bytes), undefined(box.bytes);
  for (uint32_t offset = 0; offset < box.bytes; offset += chunkBytes) {
    std::optional<Bytes> bytes =
        port.read(box.chunkAt(source, offset), chunkBytes);
    if (!bytes)
      return false;
    bytes->copyTo(&data[offset], &undefined[offset], chunkBytes);
  }
  port.defer({warp.cluster.agent(AgentGroup::BulkWrites, warp.id), read.time});
  return all_of(box.runs, [&](const Run &run) {
    uint8_t *bytes = &data[run.boxOffset], *junk = &undefined[run.boxOffset];
    return (!adds || addOldValues(port, run, bytes, junk)) &&
           port.write(run.global, run.bytes, {bytes, junk});
  });
}

Step BulkCopy::execute(Warp &warp, const Instruction &instruction,
                       LaneMask lanes) const {
  for (Slot slot : instruction.sources)
    if (warp[slot].undefinedIn(16) & lanes)
      return warp.failUndefined("is an operand of a bulk copy");
  Semantics semantics{.strong = adds};
  if (needsTurn(warp, semantics, Space::Global))
    return Step::NeedsTurn;
  MemoryPort port(warp, semantics);
  for (unsigned lane : EachLane{lanes}) {
    std::optional<Pointer> inShared =
        port.resolve(Shared, shared, lane, rank ? 128 : chunkBytes);
    std::optional<Pointer> inGlobal =
        inShared ? port.resolve(Global, global, lane, rank ? 64 : chunkBytes)
                 : std::nullopt;
    std::optional<Pointer> barrier =
        inGlobal ? port.resolve(Barrier, mbarrier, lane, 8) : std::nullopt;
    if (!barrier)
      return Step::Faulted;
    port.useAsyncProxy();
    std::optional<Box> box =
        rank ? describeTile(warp, instruction, *inGlobal, lane)
             : describeRange(warp, instruction, *inGlobal, lane);
    uint16_t receivers = warp.source(instruction, Receivers).bits[lane];
    if (!box ||
        !(isLoad ? load(warp, port, *box, *inShared, *barrier, receivers)
                 : store(warp, port, *box, *inShared)))
      return Step::Faulted;
  }
  return Step::Done;
}

void decodeBulkCopy(Decoder &d, bool reduces) {
  BulkCopy copy;
  copy.adds = reduces;
  if (d.take("tensor")) {
    copy.rank = 1 + d.require({"1d", "2d", "3d", "4d", "5d"});
    d.take("tile");
  }
  Slots extent;
  auto readGlobal = [&] {
    const syntax::Operand &operand = d.next();
    copy.global = d.address(operand, copy.rank ? Space::Generic : Space::Global,
                            copy.rank != 0);
    if (copy.rank && !d.builder.failed())
      extent = d.sources(operand.parts[1], copy.rank, s32Type);
  };
  if (d.take("prefetch")) {
    d.require({"L2"});
    d.require({"global"});
    readGlobal();
    if (!copy.rank)
      d.source(b32Type);
    return d.skipCachePolicy();
  }

  copy.isLoad = d.require({"bulk_group", "mbarrier::complete_tx::bytes"});
  if (reduces && (copy.isLoad || !copy.rank || !d.take("add")))
    return d.unsupported();
  copy.multicasts = copy.isLoad && d.take("multicast::cluster");
  for (bool isShared : {copy.isLoad, !copy.isLoad}) {
    if (d.space() != (isShared ? Space::Shared : Space::Global))
      return d.unsupported();
    if (isShared)
      copy.shared = d.address(Space::Shared);
    else
      readGlobal();
  }
  if (!copy.rank)
    extent = {d.source(b32Type)};
  Slot zero = d.builder.constant(0);
  copy.mbarrier =
      copy.isLoad ? d.address(Space::Shared) : Addressing{Space::Shared, zero};
  Slots sources = {copy.shared.base, copy.global.base, copy.mbarrier.base,
                   copy.multicasts ? d.source(b32Type) : zero};
  sources.append(extent);
  d.skipCachePolicy();
  d.emit(Instruction::Visible, {}, sources,
         std::bind_front(&BulkCopy::execute, copy));
}

} // namespace tile::sim
