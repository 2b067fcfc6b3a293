/* Reading `%%MatrixMarket matrix coordinate real general` and KONECT's `% asym positive`. */
#include "trace/banner.h"

#include "codec/decimal.h"
#include "support/error.h"

#include <inttypes.h>

enum { VALUE_POSITION = 2, KONECT_TIME_POSITION = 3 };

static bool word_is(const struct cells *words, size_t index, const char *word)
{
    return index < words->count && words->text[index].length == strlen(word) &&
           strncasecmp(words->text[index].bytes, word, strlen(word)) == 0;
}

static enum accrete_status note_matrix(struct banner *banner, const struct cells *words,
                                       struct accrete_error *error)
{
    const bool has_values = word_is(words, 3, "real") || word_is(words, 3, "integer");
    if (!word_is(words, 2, "coordinate") || !(has_values || word_is(words, 3, "pattern"))) {
        return error_set(error, ACCRETE_BAD_INPUT,
                         "only MatrixMarket files in coordinate form, with real, integer or pattern entries, "
                         "can be read as a graph");
    }
    *banner = (struct banner){.kind = BANNER_MATRIX, .width = has_values ? 3 : 2};
    return ACCRETE_OK;
}

static void note_konect(struct banner *banner, const struct cells *words)
{
    const bool bipartite = word_is(words, 1, "bip");
    if (!bipartite && !word_is(words, 1, "sym") && !word_is(words, 1, "asym")) return;
    const bool removals = word_is(words, 2, "dynamic") || word_is(words, 2, "unweighted");
    const bool weights = word_is(words, 2, "positive") || word_is(words, 2, "posweighted") ||
                         word_is(words, 2, "multiposweighted");
    *banner = (struct banner){.kind = BANNER_KONECT,
                              .bipartite = bipartite,
                              .has_ratings = !removals && !weights,
                              .has_removals = removals,
                              .width = 4};
}

enum accrete_status banner_note(struct banner *banner, struct accrete_text line, struct cells *scratch,
                                struct accrete_error *error)
{
    if (banner->kind != BANNER_NONE || !cells_split_line(scratch, line, (struct dialect){.separator = ' '}))
        return ACCRETE_OK;
    /* Many published matrices open with a single %. */
    if (word_is(scratch, 0, "%%MatrixMarket") || word_is(scratch, 0, "%MatrixMarket"))
        return note_matrix(banner, scratch, error);
    if (word_is(scratch, 0, "%") && scratch->count == 3) note_konect(banner, scratch);
    return ACCRETE_OK;
}

enum accrete_status banner_read_size(struct banner *banner, const struct cells *row,
                                     struct accrete_error *error)
{
    int64_t sizes[3] = {0};
    for (size_t i = 0; i < 3; i++) {
        if (row->count != 3 || decimal_read(row->text[i], 0, &sizes[i]) != DECIMAL_OK || sizes[i] < 0) {
            return error_set(error, ACCRETE_BAD_INPUT,
                             "expected the MatrixMarket size line: rows, columns and entries");
        }
    }
    banner->has_size = true;
    banner->bipartite = sizes[0] != sizes[1];
    banner->entries_due = sizes[2];
    return ACCRETE_OK;
}

enum accrete_status banner_locate(const struct banner *banner, const struct columns *columns,
                                  size_t positions[FIELD_COUNT], struct accrete_error *error)
{
    const char *name = banner->kind == BANNER_MATRIX ? "MatrixMarket" : "KONECT";
    memcpy(positions, columns->positions, sizeof columns->positions);
    if (columns->width > 0) return ACCRETE_OK;
    if (banner->bipartite) {
        return error_set(error, ACCRETE_BAD_INPUT,
                         "in this bipartite %s file both sides use the same ids; give one side a prefix, or "
                         "pass --columns src,dst to take them as the same nodes",
                         name);
    }
    positions[FIELD_SRC] = 0;
    positions[FIELD_DST] = 1;
    positions[FIELD_WEIGHT] = VALUE_POSITION;
    positions[FIELD_TIME] = KONECT_TIME_POSITION;
    for (enum field field = FIELD_OP; field < FIELD_COUNT; field++) {
        if (!columns->mapped[field]) continue;
        positions[field] = COLUMN_NONE;
        if (columns->names[field].length == 0) continue;
        return error_set(error, ACCRETE_BAD_INPUT,
                         "the columns of a %s file have no names; list them, as in --columns src,dst,weight",
                         name);
    }
    if (!banner->has_ratings || positions[FIELD_WEIGHT] == COLUMN_NONE) return ACCRETE_OK;
    return error_set(error, ACCRETE_BAD_INPUT,
                     "the third column of this KONECT file holds signs or ratings; pass --columns weight=- "
                     "to ignore them, or --columns src,dst,weight if they are weights");
}

enum accrete_status banner_check_end(const struct banner *banner, struct accrete_error *error)
{
    if (!banner->has_size || banner->entries_due == 0) return ACCRETE_OK;
    const bool is_short = banner->entries_due > 0;
    return error_set(error, ACCRETE_BAD_INPUT,
                     "the matrix has %s entries than its size line says, by %" PRId64,
                     is_short ? "fewer" : "more", imaxabs(banner->entries_due));
}
