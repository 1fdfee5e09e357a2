//===- Releases.cpp - Order between clusters ------------------------------===//

#include "Releases.h"

namespace tile::sim {

ReleaseGraph::Node ReleaseGraph::release(uint32_t cluster, const Clock &clock,
                                         Node acquired) {
  releases.push_back({cluster, clock});
  nodes.push_back({{acquired, 0}, uint32_t(releases.size())});
  return nodes.size() - 1;
}

ReleaseGraph::Node ReleaseGraph::join(Node a, Node b) {
  auto includes = [&](Node whole, Node part) {
    return !part || whole == part || nodes[whole].parents[1] == part;
  };
  if (includes(a, b))
    return a;
  if (includes(b, a))
    return b;
  // The lanes of one instruction tend to ask for the same join.
  if (nodes.back().parents[0] != a || nodes.back().parents[1] != b)
    nodes.push_back({{a, b}, 0});
  return nodes.size() - 1;
}

void ReleaseGraph::publish(uint64_t address, Node node) {
  if (node)
    locations[address] = node;
  else
    locations.erase(address);
}

void Acquisitions::acquire(ReleaseGraph &graph, ReleaseGraph::Node node) {
  if (std::exchange(acquired, graph.join(acquired, node)) != acquired)
    unvisited.push(node);
}

bool Acquisitions::covers(const ReleaseGraph &graph, uint32_t cluster,
                          Stamp stamp) {
  while (!clocks[cluster].covers(stamp)) {
    if (unvisited.empty())
      return false;
    ReleaseGraph::Node node = unvisited.top();
    unvisited.pop();
    if (!node || !visited.insert(node).second)
      continue;
    const ReleaseGraph::Links &links = graph.nodes[node];
    for (ReleaseGraph::Node parent : links.parents)
      unvisited.push(parent);
    if (links.release) {
      const ReleaseGraph::Release &release = graph.releases[links.release - 1];
      clocks[release.cluster].join(release.clock);
    }
  }
  return true;
}

} // namespace tile::sim
