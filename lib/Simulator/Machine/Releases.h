//===- Releases.h - Order between clusters ----------------------*- C++ -*-===//
//
// A launch has too many clusters for vector clocks. Releases form a graph in
// their place, which is searched only when two accesses would otherwise race.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_SIMULATOR_RELEASES_H
#define TILE_LIB_SIMULATOR_RELEASES_H

#include "Clock.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/DenseSet.h"

#include <queue>
#include <vector>

namespace tile::sim {

/// Only the cluster whose turn it is may use the graph.
class ReleaseGraph {
public:
  /// Stands for a set of releases; 0 is the empty set.
  using Node = uint32_t;

  /// What `cluster` did up to `clock`, and all that it had acquired.
  Node release(uint32_t cluster, const Clock &clock, Node acquired);
  Node join(Node a, Node b);

  /// What a thread acquires by reading `address`.
  Node published(uint64_t address) const { return locations.lookup(address); }
  void publish(uint64_t address, Node node);

private:
  friend class Acquisitions;

  struct Release {
    uint32_t cluster;
    Clock clock;
  };

  struct Links {
    Node parents[2];
    /// One more than an index into `releases`, or 0 for a join.
    uint32_t release;
  };

  std::vector<Links> nodes = {Links()};
  std::vector<Release> releases;
  llvm::DenseMap<uint64_t, Node> locations;
};

/// What one cluster has acquired.
class Acquisitions {
public:
  void acquire(ReleaseGraph &graph, ReleaseGraph::Node node);
  /// Whether an access of another cluster happened before now.
  bool covers(const ReleaseGraph &graph, uint32_t cluster, Stamp stamp);

  ReleaseGraph::Node acquired = 0;
  /// What relaxed reads have seen, and a later fence would acquire.
  ReleaseGraph::Node observed = 0;

private:
  /// Newest first, since a lock's last holder is the likeliest to be sought.
  std::priority_queue<ReleaseGraph::Node> unvisited;
  llvm::DenseSet<ReleaseGraph::Node> visited;
  llvm::DenseMap<uint32_t, Clock> clocks;
};

} // namespace tile::sim

#endif // TILE_LIB_SIMULATOR_RELEASES_H
