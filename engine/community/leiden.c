#include "community/leiden.h"

#include <math.h>

static const uint32_t NONE = UINT32_MAX;

struct choice {
    uint32_t label;
    double gain;
};

static void level_free(struct level *level)
{
    list_free(level->starts);
    list_free(level->targets);
    list_free(level->weights);
    list_free(level->masses);
    list_free(level->labels);
}

void leiden_free(struct leiden *leiden)
{
    level_free(&leiden->level);
    level_free(&leiden->next);
    list_free(leiden->label_masses);
    list_free(leiden->attractors);
    list_free(leiden->restless);
    list_free(leiden->result);
    tally_free(&leiden->tally);
    list_free(leiden->clusters);
    list_free(leiden->cluster_starts);
    list_free(leiden->order);
    list_free(leiden->cluster_masses);
    list_free(leiden->alone);
}

void leiden_prepare(struct leiden *leiden, uint32_t vertices, size_t links)
{
    struct level *level = &leiden->level;
    level->count = vertices;
    leiden->attractors.count = 0;
    list_resize(leiden->memory, level->starts, (size_t)vertices + 1);
    list_resize(leiden->memory, level->masses, vertices);
    list_resize(leiden->memory, level->targets, links);
    list_resize(leiden->memory, level->weights, links);
    list_resize(leiden->memory, leiden->restless, vertices);
}

/* Written without a branch, because which offer wins cannot be predicted. */
static inline void offer(struct choice *best, uint32_t label, double gain)
{
    const uint32_t wins = -(uint32_t)((gain > best->gain) | ((gain == best->gain) & (label < best->label)));
    best->label ^= (best->label ^ label) & wins;
    best->gain = gain > best->gain ? gain : best->gain;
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
static bool move_vertex(struct leiden *leiden, uint32_t vertex, struct margin margin)
{
    struct level *level = &leiden->level;
    struct tally *tally = &leiden->tally;
    const uint32_t own = level->labels.items[vertex];
    const double mass = level->masses.items[vertex];
    const double cost = leiden->penalty * mass;
    tally_links(tally, level, vertex, level->labels.items);
    const double stay = tally->sums.items[own] - cost * (leiden->label_masses.items[own] - mass);
    struct choice best = {(uint32_t)leiden->label_masses.count, 0};
    for (size_t i = 0; i < tally->labels.count; i++) {
        const uint32_t label = tally->labels.items[i];
        if (label != own)
            offer(&best, label, tally->sums.items[label] - cost * leiden->label_masses.items[label]);
    }
    tally_clear(tally);
    if (best.gain <= stay + margin_for(margin, mass)) return false;

    list_extend(leiden->memory, leiden->label_masses, (size_t)best.label + 1);
    tally_prepare(leiden->memory, tally, leiden->label_masses.count);
    leiden->gain += best.gain - stay;
    leiden->label_masses.items[own] -= mass;
    leiden->label_masses.items[best.label] += mass;
    level->labels.items[vertex] = best.label;
    for (uint32_t link = level->starts.items[vertex]; link < level->starts.items[vertex + 1]; link++) {
        const uint32_t target = level->targets.items[link];
        if (target < level->count && level->labels.items[target] != best.label)
            leiden->restless.items[target] = true;
    }
    return true;
}

static void move_restless(struct leiden *leiden, struct margin margin)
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

/* The cluster within a vertex's label that gains most by taking it in, if any gains. A cluster is offered
 * at each link to it, and its last offer is its best. */
static uint32_t choose_cluster(struct leiden *leiden, uint32_t vertex)
{
    const struct level *level = &leiden->level;
    const uint32_t *targets = level->targets.items;
    const uint32_t *clusters = leiden->clusters.items;
    const uint32_t *labels = level->labels.items;
    double *sums = leiden->tally.sums.items;
    const uint32_t own = labels[vertex];
    const double cost = leiden->penalty * level->masses.items[vertex];
    const uint32_t first = level->starts.items[vertex];
    const uint32_t end = level->starts.items[vertex + 1];
    struct choice best = {NONE, 0};
    for (uint32_t link = first; link < end; link++) {
        static const double BARRED[2] = {0, INFINITY};
        const uint32_t cluster = clusters[targets[link]];
        const double sum = sums[cluster] += level->weights.items[link];
        offer(&best, cluster,
              sum - cost * leiden->cluster_masses.items[cluster] - BARRED[labels[targets[link]] != own]);
    }
    if (leiden->attractors.count > 0) {
        const uint32_t attractor = leiden->attractors.items[vertex];
        const uint32_t basin = clusters[attractor];
        best = (struct choice){
            basin, labels[attractor] == own ? sums[basin] - cost * leiden->cluster_masses.items[basin] : 0};
    }
    for (uint32_t link = first; link < end; link++) sums[clusters[targets[link]]] = 0;
    return best.gain > 0 ? best.label : NONE;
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
static uint32_t gather(struct leiden *leiden)
{
    const struct level *level = &leiden->level;
    list_resize(leiden->memory, leiden->clusters, (size_t)level->count + leiden->outsiders);
    list_resize(leiden->memory, leiden->cluster_masses, leiden->clusters.count);
    list_resize(leiden->memory, leiden->alone, level->count);
    for (uint32_t vertex = 0; vertex < leiden->clusters.count; vertex++)
        leiden->clusters.items[vertex] = vertex;
    memcpy(leiden->cluster_masses.items, level->masses.items, level->count * sizeof(double));
    for (size_t outsider = level->count; outsider < leiden->clusters.count; outsider++)
        leiden->cluster_masses.items[outsider] = INFINITY; /* So none is joined. */
    memset(leiden->alone.items, true, level->count);

    uint32_t count = level->count;
    for (uint32_t step = 0; step < level->count; step++) {
        const uint32_t vertex = in_turn(leiden, step);
        if (!leiden->alone.items[vertex]) continue;
        const uint32_t cluster = choose_cluster(leiden, vertex);
        if (cluster == NONE ||
            leiden->cluster_masses.items[cluster] + level->masses.items[vertex] > leiden->cluster_max)
            continue;
        leiden->clusters.items[vertex] = cluster;
        leiden->cluster_masses.items[cluster] += level->masses.items[vertex];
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
    list_resize(leiden->memory, next->masses, count);
    list_resize(leiden->memory, next->labels, (size_t)count + leiden->outsiders);
    list_resize(leiden->memory, leiden->order, level->count);
    leiden->cluster_starts.count = 0;
    list_extend(leiden->memory, leiden->cluster_starts, (size_t)count + 2);

    uint32_t *clusters = leiden->clusters.items;
    uint32_t *numbers = leiden->order.items;
    for (uint32_t vertex = 0, number = 0; number < count; vertex++) {
        next->masses.items[number] = leiden->cluster_masses.items[vertex];
        next->labels.items[number] = level->labels.items[vertex];
        numbers[vertex] = number;
        number += clusters[vertex] == vertex;
    }
    for (uint32_t outsider = 0; outsider < leiden->outsiders; outsider++) {
        clusters[level->count + outsider] = count + outsider;
        next->labels.items[count + outsider] = level->labels.items[level->count + outsider];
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

/* Move the tally to the links of a vertex of the next level, from `link` on, and return their end. */
static uint32_t add_links(struct leiden *leiden, uint32_t vertex, uint32_t link)
{
    const struct level next = leiden->next;
    const struct tally tally = leiden->tally;
    const uint32_t own = next.labels.items[vertex];
    double all = 0;
    double inside = 0;
    tally.sums.items[vertex] = 0;
    for (size_t i = 0; i < tally.labels.count; i++) {
        const uint32_t target = tally.labels.items[i];
        const double weight = tally.sums.items[target];
        tally.sums.items[target] = 0;
        next.targets.items[link] = target;
        next.weights.items[link] = (float)weight;
        link += target != vertex;
        all += weight;
        inside += weight * (next.labels.items[target] == own);
    }
    leiden->tally.labels.count = 0;
    leiden->restless.items[vertex] =
        leiden_is_restless(leiden, next.masses.items[vertex], leiden->label_masses.items[own], inside,
                           all - inside, leiden->margin);
    return link;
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
        links = add_links(leiden, cluster, links);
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
        const double mass = level->masses.items[vertex];
        tally_links(&leiden->tally, level, vertex, level->labels.items);
        leiden->label_masses.items[own] -= mass;
        leiden->gain -= leiden->tally.sums.items[own] -
                        leiden->penalty * mass * leiden->label_masses.items[own] +
                        leiden->margin.share * mass / 2;
        tally_clear(&leiden->tally);
        level->labels.items[vertex] = (uint32_t)leiden->label_masses.count;
        list_push(leiden->memory, leiden->label_masses, mass);
        leiden->restless.items[vertex] = true;
    }
    tally_prepare(leiden->memory, &leiden->tally, leiden->label_masses.count);
}

bool leiden_run(struct leiden *leiden, bool afresh)
{
    struct level *level = &leiden->level;
    tally_prepare(leiden->memory, &leiden->tally, level->labels.count + leiden->label_masses.count);
    list_resize(leiden->memory, leiden->result, level->count);
    for (uint32_t vertex = 0; vertex < level->count; vertex++) leiden->result.items[vertex] = vertex;

    leiden->gain = 0;
    if (afresh) dissolve(leiden);
    move_restless(leiden, leiden->first_margin);
    while (level->count > 1) {
        const uint32_t count = gather(leiden);
        const bool were_basins = leiden->attractors.count > 0;
        leiden->attractors.count = 0;
        if (count == level->count && !were_basins) break;
        aggregate(leiden, count);
        move_restless(leiden, leiden->margin);
    }
    return leiden->gain > 0;
}
