//===- SourceMap.cpp - Where instructions come from -----------------------===//

#include "SourceMap.h"

#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace tile::sim {

Location SourceMap::locate(Id id) const {
  const Entry &entry = entries[id];
  if (!entry.file)
    return {ptxName, entry.line, entry.column};
  auto file = files.find(*entry.file);
  if (file == files.end())
    return {ptxName, 0, 0};
  return {file->second, entry.line, entry.column};
}

Fault SourceMap::fault(Id id, std::string text,
                       std::vector<Fault::Note> notes) const {
  std::vector<Fault::Note> all;
  for (auto caller = entries[id].caller; caller;
       caller = entries[*caller].caller)
    all.push_back({locate(*caller), "called from here"});
  append_range(all, notes);
  return Fault(locate(id), std::move(text), std::move(all));
}

SourceMap::Id SourceMapBuilder::add(SourceMap::Entry entry) {
  map.entries.push_back(entry);
  return map.entries.size() - 1;
}

SourceMap::Id &SourceMapBuilder::latestAt(const SourceMap::Entry &position) {
  auto [it, isNew] = latest.try_emplace(
      {position.file.value_or(0), position.line, position.column});
  if (isNew)
    it->second = add(position);
  return it->second;
}

void SourceMapBuilder::moveTo(SourceMap::Entry position,
                              std::optional<SourceMap::Entry> inlinedAt) {
  // Line 0 marks code merged from several lines; the line before says more.
  if (position.line == 0)
    return;
  if (inlinedAt)
    position.caller = latestAt(*inlinedAt);
  SourceMap::Id &id = latestAt(position);
  if (map.entries[id].caller != position.caller)
    id = add(position);
  current = id;
}

SourceMap::Id SourceMapBuilder::placeOf(unsigned line, unsigned column) {
  return current ? *current : add({{}, line, column, {}});
}

} // namespace tile::sim
