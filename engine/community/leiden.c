#include "community/leiden.h"

enum { NONE = -1 };

struct choice {
    uint32_t label;
    double gain;
};

static void level_free(struct level *level)
{
    list_free(level->starts);
    list_free(level->targets);
    list_free(level->weights);
    list_free(level->strengths);
    list_free(level->labels);
}

void leiden_free(struct leiden *leiden)
{
    level_free(&leiden->level);
    level_free(&leiden->next);
    list_free(leiden->volumes);
    list_free(leiden->attractors);
    list_free(leiden->restless);
    list_free(leiden->result);
    tally_free(&leiden->tally);
    list_free(leiden->clusters);
    list_free(leiden->cluster_starts);
    list_free(leiden->order);
    list_free(leiden->cluster_volumes);
    list_free(leiden->alone);
}

static void offer(struct choice *best, uint32_t label, double gain)
{
    if (gain > best->gain || (gain == best->gain && label < best->label))
        *best = (struct choice){label, gain};
}

static inline void tally_links(struct tally *tally, const struct level *level, uint32_t vertex,
                               const uint32_t *labels)
{
    struct tally local = *tally; /* A copy stays in registers. */
    const uint32_t end = level->starts.items[vertex + 1];
    for (uint32_t link = level->starts.items[vertex]; link < end; link++)
        tally_add(&local, labels[level->targets.items[link]], level->weights.items[link]);
    tally->labels.count = local.labels.count;
}

/* Give a vertex the label that gains most, or a new one if every label loses. True if it moved. */
static bool move_vertex(struct leiden *leiden, uint32_t vertex, double margin)
{
    struct level *level = &leiden->level;
    struct tally *tally = &leiden->tally;
    const uint32_t own = level->labels.items[vertex];
    const double strength = level->strengths.items[vertex];
    const double cost = leiden->penalty * strength;
    tally_links(tally, level, vertex, level->labels.items);
    const double stay = tally->sums.items[own] - cost * (leiden->volumes.items[own] - strength);
    struct choice best = {(uint32_t)leiden->volumes.count, 0};
    for (size_t i = 0; i < tally->labels.count; i++) {
        const uint32_t label = tally->labels.items[i];
        if (label != own) offer(&best, label, tally->sums.items[label] - cost * leiden->volumes.items[label]);
    }
    tally_clear(tally);
    if (best.gain <= stay + margin * strength) return false;

    list_extend(leiden->memory, leiden->volumes, (size_t)best.label + 1);
    tally_prepare(leiden->memory, tally, leiden->volumes.count);
    leiden->gain += best.gain - stay;
    leiden->volumes.items[own] -= strength;
    leiden->volumes.items[best.label] += strength;
    level->labels.items[vertex] = best.label;
    for (uint32_t link = level->starts.items[vertex]; link < level->starts.items[vertex + 1]; link++) {
        const uint32_t target = level->targets.items[link];
        if (target < level->count && level->labels.items[target] != best.label)
            leiden->restless.items[target] = true;
    }
    return true;
}

static void move_restless(struct leiden *leiden, double margin)
{
    for (bool moved = true; moved;) {
        moved = false;
        for (uint32_t vertex = 0; vertex < leiden->level.count; vertex++) {
            if (!leiden->restless.items[vertex]) continue;
            leiden->restless.items[vertex] = false;
            moved |= move_vertex(leiden, vertex, margin);
        }
    }
}

/* The basin of a node's strongest attractor, if joining it gains modularity. */
static uint32_t choose_basin(const struct leiden *leiden, uint32_t vertex)
{
    const struct level *level = &leiden->level;
    const uint32_t attractor = leiden->attractors.items[vertex];
    if (attractor == (uint32_t)NONE || level->labels.items[attractor] != level->labels.items[vertex])
        return (uint32_t)NONE;
    const uint32_t *clusters = leiden->clusters.items;
    const uint32_t basin = clusters[attractor];
    const double cost =
        leiden->penalty * level->strengths.items[vertex] * leiden->cluster_volumes.items[basin];
    double links = 0;
    for (uint32_t link = level->starts.items[vertex]; link < level->starts.items[vertex + 1]; link++) {
        links += clusters[level->targets.items[link]] == basin ? level->weights.items[link] : 0;
        if (links > cost) return basin;
    }
    return (uint32_t)NONE;
}

/* The cluster within a vertex's label that gains most by taking it in, if any gains. */
static uint32_t choose_cluster(struct leiden *leiden, uint32_t vertex)
{
    const struct level *level = &leiden->level;
    struct tally *tally = &leiden->tally;
    const double cost = leiden->penalty * level->strengths.items[vertex];
    struct choice best = {(uint32_t)NONE, 0};
    tally_links(tally, level, vertex, leiden->clusters.items);
    for (size_t i = 0; i < tally->labels.count; i++) {
        const uint32_t cluster = tally->labels.items[i];
        if (cluster < level->count && level->labels.items[cluster] == level->labels.items[vertex])
            offer(&best, cluster, tally->sums.items[cluster] - cost * leiden->cluster_volumes.items[cluster]);
    }
    tally_clear(tally);
    return best.gain > 0 ? best.label : (uint32_t)NONE;
}

/* The vertices in an order that depends on the turn: from some start, forwards or backwards. */
static uint32_t in_turn(const struct leiden *leiden, uint32_t step)
{
    const uint32_t count = leiden->level.count;
    uint32_t vertex = (uint32_t)((uint64_t)leiden->turn * count >> 32) + step;
    if (vertex >= count) vertex -= count;
    return leiden->turn % 2 == 0 ? vertex : count - 1 - vertex;
}

/* Let each vertex that is still alone join a cluster. A cluster is named by its first vertex. Returns how
 * many clusters there are. */
static uint32_t gather(struct leiden *leiden, bool by_attraction)
{
    const struct level *level = &leiden->level;
    list_resize(leiden->memory, leiden->clusters, (size_t)level->count + leiden->neighbour_count);
    list_resize(leiden->memory, leiden->cluster_volumes, level->count);
    list_resize(leiden->memory, leiden->alone, level->count);
    for (uint32_t vertex = 0; vertex < leiden->clusters.count; vertex++)
        leiden->clusters.items[vertex] = vertex;
    memcpy(leiden->cluster_volumes.items, level->strengths.items, level->count * sizeof(double));
    memset(leiden->alone.items, true, level->count);

    uint32_t count = level->count;
    for (uint32_t step = 0; step < level->count; step++) {
        const uint32_t vertex = in_turn(leiden, step);
        if (!leiden->alone.items[vertex]) continue;
        const uint32_t cluster =
            by_attraction ? choose_basin(leiden, vertex) : choose_cluster(leiden, vertex);
        if (cluster == (uint32_t)NONE) continue;
        leiden->clusters.items[vertex] = cluster;
        leiden->cluster_volumes.items[cluster] += level->strengths.items[vertex];
        leiden->alone.items[cluster] = false;
        count--;
    }
    return count;
}

/* Number the clusters from 0 as the next level's vertices, and list their vertices in `order`. */
static void number_clusters(struct leiden *leiden, uint32_t count)
{
    const struct level *level = &leiden->level;
    struct level *next = &leiden->next;
    next->count = count;
    list_resize(leiden->memory, next->strengths, count);
    list_resize(leiden->memory, next->labels, (size_t)count + leiden->neighbour_count);
    list_resize(leiden->memory, leiden->order, level->count);
    leiden->cluster_starts.count = 0;
    list_extend(leiden->memory, leiden->cluster_starts, (size_t)count + 2);

    uint32_t *clusters = leiden->clusters.items;
    uint32_t *numbers = leiden->order.items;
    for (uint32_t vertex = 0, number = 0; vertex < level->count; vertex++) {
        if (clusters[vertex] != vertex) continue;
        next->strengths.items[number] = leiden->cluster_volumes.items[vertex];
        next->labels.items[number] = level->labels.items[vertex];
        numbers[vertex] = number++;
    }
    for (uint32_t neighbour = 0; neighbour < leiden->neighbour_count; neighbour++) {
        clusters[level->count + neighbour] = count + neighbour;
        next->labels.items[count + neighbour] = level->labels.items[level->count + neighbour];
    }
    uint32_t *starts = leiden->cluster_starts.items;
    for (uint32_t vertex = 0; vertex < level->count; vertex++) {
        clusters[vertex] = numbers[clusters[vertex]];
        starts[clusters[vertex] + 2]++;
    }
    for (uint32_t cluster = 0; cluster < count; cluster++) starts[cluster + 2] += starts[cluster + 1];
    for (uint32_t vertex = 0; vertex < level->count; vertex++)
        leiden->order.items[starts[clusters[vertex] + 1]++] = vertex;
}

/* Replace the level by one whose vertices are its `count` clusters. */
static void aggregate(struct leiden *leiden, uint32_t count)
{
    number_clusters(leiden, count);
    const struct level level = leiden->level;
    struct level *next = &leiden->next;
    struct tally *tally = &leiden->tally;
    list_resize(leiden->memory, next->starts, (size_t)count + 1);
    list_reserve(leiden->memory, next->targets, (size_t)level.starts.items[level.count] + 1);
    list_reserve(leiden->memory, next->weights, (size_t)level.starts.items[level.count] + 1);
    uint32_t links = 0;
    for (uint32_t cluster = 0; cluster < count; cluster++) {
        next->starts.items[cluster] = links;
        const uint32_t *starts = leiden->cluster_starts.items;
        for (uint32_t at = starts[cluster]; at < starts[cluster + 1]; at++)
            tally_links(tally, &level, leiden->order.items[at], leiden->clusters.items);
        for (size_t i = 0; i < tally->labels.count; i++) {
            const uint32_t target = tally->labels.items[i];
            next->targets.items[links] = target;
            next->weights.items[links] = tally->sums.items[target];
            links += target != cluster;
        }
        tally_clear(tally);
    }
    next->starts.items[count] = links;
    for (size_t i = 0; i < leiden->result.count; i++)
        leiden->result.items[i] = leiden->clusters.items[leiden->result.items[i]];
    leiden->level = *next;
    *next = level;
}

/* Give every vertex a new label of its own. Half a group's margin is charged too, so that a result
 * no better than the start is not taken. */
static void dissolve(struct leiden *leiden)
{
    struct level *level = &leiden->level;
    for (uint32_t vertex = 0; vertex < level->count; vertex++) {
        const uint32_t own = level->labels.items[vertex];
        const double strength = level->strengths.items[vertex];
        tally_links(&leiden->tally, level, vertex, level->labels.items);
        leiden->volumes.items[own] -= strength;
        leiden->gain -= leiden->tally.sums.items[own] -
                        leiden->penalty * strength * leiden->volumes.items[own] +
                        leiden->group_margin * strength / 2;
        tally_clear(&leiden->tally);
        level->labels.items[vertex] = (uint32_t)leiden->volumes.count;
        list_push(leiden->memory, leiden->volumes, strength);
        leiden->restless.items[vertex] = true;
    }
    tally_prepare(leiden->memory, &leiden->tally, leiden->volumes.count);
}

bool leiden_run(struct leiden *leiden, bool afresh)
{
    struct level *level = &leiden->level;
    tally_prepare(leiden->memory, &leiden->tally, level->count + leiden->volumes.count);
    list_resize(leiden->memory, leiden->result, level->count);
    for (uint32_t vertex = 0; vertex < level->count; vertex++) leiden->result.items[vertex] = vertex;

    leiden->gain = 0;
    if (afresh) dissolve(leiden);
    move_restless(leiden, leiden->node_margin);
    for (bool first = true;; first = false) {
        const uint32_t count = gather(leiden, first);
        if (count == level->count && !first) break;
        aggregate(leiden, count);
        memset(leiden->restless.items, true, count);
        move_restless(leiden, leiden->group_margin);
    }
    for (size_t i = 0; leiden->gain > 0 && i < leiden->result.count; i++)
        leiden->result.items[i] = level->labels.items[leiden->result.items[i]];
    return leiden->gain > 0;
}
