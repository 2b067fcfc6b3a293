/* Lets peers.py drive DF-Louvain with one graph that lasts from batch to batch.
 *
 * It is compiled against the headers of the df-louvain package, and makes the calls that the package's own
 * wrapper makes. That wrapper builds the whole graph again from Python tuples for each batch, which takes
 * seconds on the larger streams. */
#include <omp.h>

#include "main.hxx"

namespace
{

using Edges = std::vector<std::tuple<uint32_t, uint32_t, float>>;

struct Peer {
    DiGraph<uint32_t, None, float> graph;
    LouvainResult<uint32_t, double> result{{}, {}, {}};
};

Edges both_ways(const int64_t *ends, size_t count)
{
    Edges edges;
    for (size_t i = 0; i < count; i++) {
        edges.emplace_back(ends[2 * i], ends[2 * i + 1], 1.0F);
        edges.emplace_back(ends[2 * i + 1], ends[2 * i], 1.0F);
    }
    return edges;
}

} // namespace

extern "C" {

Peer *peer_create(int threads)
{
    omp_set_num_threads(threads);
    return new Peer;
}

void peer_destroy(Peer *peer)
{
    delete peer;
}

/* Returns the milliseconds that DF-Louvain itself reports. The first batch gets a static run. */
double peer_apply(Peer *peer, size_t nodes, const int64_t *removed, size_t removed_count,
                  const int64_t *added, size_t added_count)
{
    Edges deletions = both_ways(removed, removed_count);
    Edges insertions = both_ways(added, added_count);
    for (size_t node = peer->graph.span(); node < nodes; node++) peer->graph.addVertex(node);
    applyBatchUpdateU(peer->graph, deletions, insertions);
    auto &last = peer->result;
    last = last.membership.empty()
               ? louvainStaticOmp(peer->graph)
               : louvainDynamicFrontierOmp(peer->graph, deletions, insertions, last.membership,
                                           last.vertexWeight, last.communityWeight);
    return last.time;
}

void peer_membership(const Peer *peer, int64_t *membership)
{
    std::copy(peer->result.membership.begin(), peer->result.membership.end(), membership);
}
}
