#include "Scope.h"

namespace tile::frontend {

StringRef findNearest(StringRef misspelt, ArrayRef<StringRef> names) {
  std::pair<unsigned, StringRef> best{(misspelt.size() + 1) / 3, ""};
  if (misspelt.size() > 100)
    return "";
  for (StringRef name : names) {
    unsigned distance = misspelt.edit_distance_insensitive(
        name, /*AllowReplacements=*/true, best.first + 1);
    // Two letters in each other's places are one slip.
    distance -= distance == 2 && std::ranges::is_permutation(misspelt, name);
    if (distance <= best.first && name != misspelt &&
        (best.second.empty() || std::pair(distance, name) < best))
      best = {distance, name};
  }
  return best.second;
}

std::string suggest(StringRef misspelt, ArrayRef<StringRef> names) {
  StringRef near = findNearest(misspelt, names);
  return near.empty() ? "" : "; did you mean '" + near.str() + "'?";
}

Value unknownFrom(Error cause, std::string reason, bool canBeDefined) {
  constexpr size_t mostNotes = 4;
  Unknown unknown{std::move(reason), {}, canBeDefined};
  llvm::handleAllErrors(
      std::move(cause),
      [&](const SourceError &error) {
        unknown.notes.push_back(error.error);
        llvm::append_range(unknown.notes,
                           ArrayRef(error.notes).take_front(mostNotes - 1));
      },
      [&](const llvm::ErrorInfoBase &error) {
        unknown.reason += ": " + error.message();
      });
  return share(std::move(unknown));
}

} // namespace tile::frontend
