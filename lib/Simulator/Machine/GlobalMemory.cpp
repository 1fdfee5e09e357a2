//===- GlobalMemory.cpp - The buffers of a launch -------------------------===//

#include "GlobalMemory.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

#include <cstring>

using namespace llvm;

namespace tile::sim {

std::vector<int64_t> GlobalMemory::Allocation::extents() const {
  uint64_t covered = elementBytes;
  for (int64_t extent : shape)
    covered = SaturatingMultiply(covered, uint64_t(extent));
  if (!shape.empty() && bytes && covered == bytes)
    return shape;
  return {int64_t(bytes / elementBytes)};
}

std::string GlobalMemory::Allocation::describe(uint64_t at) const {
  int64_t rest =
      divideFloorSigned(int64_t(at - address), int64_t(elementBytes));
  std::string inner;
  std::vector<int64_t> all = extents();
  for (int64_t extent : reverse(drop_begin(all))) {
    inner.insert(0, ", " + itostr(mod(rest, extent)));
    rest = divideFloorSigned(rest, extent);
  }
  return name + "[" + itostr(rest) + inner + "]";
}

GlobalMemory::GlobalMemory(ArrayRef<Buffer> buffers, ArrayRef<uint8_t> data,
                           bool ordersClusters)
    : ordersClusters(ordersClusters), moduleData(data) {
  for (const Buffer &buffer : buffers)
    allocations.push_back(
        {buffer, reinterpret_cast<uintptr_t>(buffer.data), nullptr});
  if (!moduleData.empty())
    allocations.push_back(
        {{"module data", moduleData.data(), moduleData.size(), 1, {}},
         moduleDataAddress,
         nullptr});

  auto byAddress = to_vector(make_pointer_range(allocations));
  sort(byAddress,
       [](Allocation *a, Allocation *b) { return a->address < b->address; });
  for (Allocation *allocation : byAddress) {
    allocation->elementBytes = std::max(allocation->elementBytes, 1U);
    if (regions.empty() || allocation->address >= regions.back().end) {
      regions.emplace_back().address = allocation->address;
      regions.back().host = static_cast<uint8_t *>(allocation->data);
    }
    allocation->region = &regions.back();
    regions.back().end =
        std::max(regions.back().end, allocation->address + allocation->bytes);
  }
  for (Region &region : regions)
    region.pages = std::vector<Page>(divideCeil(region.end, pageBytes) -
                                     region.address / pageBytes);
}

static bool isKnown(Origin origin) {
  return origin != noOrigin && origin != mixedOrigin;
}

const GlobalMemory::Allocation *
GlobalMemory::find(uint64_t address, uint64_t size, Origin origin) const {
  for (const Allocation &allocation :
       isKnown(origin) ? all().slice(origin - 1, 1) : all())
    if (allocation.contains(address, size))
      return &allocation;
  return nullptr;
}

const GlobalMemory::Allocation *GlobalMemory::intended(uint64_t address,
                                                       Origin origin) const {
  if (isKnown(origin))
    return &allocations[origin - 1];
  auto distance = [&](const Allocation &allocation) {
    return address < allocation.address
               ? allocation.address - address
               : std::max(address - allocation.address, allocation.bytes) -
                     allocation.bytes;
  };
  auto nearest =
      min_element(allocations, [&](const Allocation &a, const Allocation &b) {
        return distance(a) < distance(b);
      });
  constexpr uint64_t plausible = 1 << 20;
  return nearest != allocations.end() && distance(*nearest) < plausible
             ? &*nearest
             : nullptr;
}

Origin GlobalMemory::originOf(uint64_t address) const {
  Origin origin = noOrigin;
  for (auto [index, allocation] : enumerate(allocations))
    if (allocation.contains(address, 1))
      origin = origin ? mixedOrigin : std::min<size_t>(index + 1, mixedOrigin);
  return origin;
}

bool GlobalMemory::admit(const Allocation &allocation,
                         GlobalAccess::Kind kind) {
  Region &region = *allocation.region;
  if (region.tracksReads || kind == GlobalAccess::AtomicRead)
    return true;
  std::atomic<bool> &mine = writes(kind) ? region.written : region.read;
  if (!mine)
    mine = true;
  return !(region.read && region.written);
}

MutableArrayRef<uint8_t> GlobalMemory::Region::bytesOfPage(size_t page) {
  uint64_t start = (address / pageBytes + page) * pageBytes;
  return {host + (std::max(start, address) - address),
          host + (std::min(start + pageBytes, end) - address)};
}

std::optional<GlobalConflict> GlobalMemory::access(const Allocation &allocation,
                                                   uint64_t address,
                                                   uint64_t size,
                                                   const GlobalAccessor &by,
                                                   const uint8_t *data) {
  Region &region = *allocation.region;
  if (by.kind == GlobalAccess::Read && !region.tracksReads)
    return std::nullopt;

  std::optional<GlobalConflict> found;
  for (uint64_t at = address, end = address + size; at < end;) {
    size_t index = at / pageBytes - region.address / pageBytes;
    Page &page = region.pages[index];
    std::scoped_lock lock(page.mutex);
    if (!page.history)
      page.history = std::make_unique<PageHistory>(ordersClusters);
    if (data && page.original.empty())
      page.original = region.bytesOfPage(index).vec();

    unsigned length = page.history->refine(std::countr_zero(address | size));
    for (uint64_t pageEnd = std::min(end, alignTo(at + 1, pageBytes));
         at < pageEnd; at += length) {
      uint8_t *host = allocation.host(at);
      const uint8_t *next = data ? data + (at - address) : host;
      size_t same =
          data ? std::mismatch(host, host + length, next).first - host : length;
      if (auto conflict = page.history->record(at, by, same < length)) {
        conflict->address += same % length;
        if (conflict->isFatal)
          return conflict;
        found = conflict;
      }
      if (same < length)
        std::memcpy(host, next, length);
    }
  }
  return found;
}

void GlobalMemory::restart() {
  for (Region &region : regions) {
    region.tracksReads |= region.read && region.written;
    for (auto [index, page] : enumerate(region.pages)) {
      copy(std::exchange(page.original, {}), region.bytesOfPage(index).begin());
      page.history.reset();
    }
  }
}

} // namespace tile::sim
