/* The names that people give to columns, and how they are matched. */
#include "trace/header.h"

#include "support/error.h"

#include <ctype.h>

enum { NAME_MAX_BYTES = 24 };

/* Of several columns that could be one field, the highest rank is taken. */
enum rank { RANK_NONE, RANK_WEAK, RANK_USUAL, RANK_OWN, RANK_EXACT };

/* Each name has a space on both sides. */
static const struct {
    const char *usual, *weak;
} ALIASES[FIELD_COUNT] = {
    [FIELD_OP] = {"", ""},
    [FIELD_SRC] = {" source from sender ", " u i node1 id1 "},
    [FIELD_DST] = {" target to dest destination receiver recipient ", " v j node2 id2 "},
    [FIELD_NODE] = {"", ""},
    [FIELD_TIME] = {" timestamp ts datetime unixtime ", " t date "},
    [FIELD_WEIGHT] = {"", " w "},
    [FIELD_GRAPH] = {"", ""},
};

static size_t without_suffix(const char *name, size_t length, const char *suffix)
{
    const size_t cut = strlen(suffix);
    return length > cut + 1 && memcmp(name + length - cut, suffix, cut) == 0 ? length - cut : length;
}

static enum rank rank_as(struct accrete_text cell, enum field field)
{
    if (cell.length > NAME_MAX_BYTES) return RANK_NONE;
    if (cell.length == FIELD_NAMES[field].length &&
        strncasecmp(cell.bytes, FIELD_NAMES[field].bytes, cell.length) == 0)
        return RANK_OWN;

    /* FromNodeId, source_id and "Time Stamp" become from, source and timestamp. */
    char name[NAME_MAX_BYTES + 2] = " ";
    size_t length = 0;
    for (size_t i = 0; i < cell.length; i++) {
        const char byte = cell.bytes[i];
        if (byte != '_' && byte != ' ') name[++length] = (char)tolower((unsigned char)byte);
    }
    length = without_suffix(name + 1, without_suffix(name + 1, length, "id"), "node");
    name[length + 1] = ' ';
    if (text_equal((struct accrete_text){name + 1, length}, FIELD_NAMES[field])) return RANK_USUAL;
    if (memmem(ALIASES[field].usual, strlen(ALIASES[field].usual), name, length + 2)) return RANK_USUAL;
    return memmem(ALIASES[field].weak, strlen(ALIASES[field].weak), name, length + 2) ? RANK_WEAK : RANK_NONE;
}

static enum rank best_rank(const struct cells *row, enum field field)
{
    enum rank best = RANK_NONE;
    for (size_t i = 0; i < row->count; i++) {
        const enum rank rank = rank_as(row->text[i], field);
        if (rank > best) best = rank;
    }
    return best;
}

static bool names_an_id(struct accrete_text cell)
{
    return cell.length > 3 && (strncasecmp(cell.bytes + cell.length - 3, "_id", 3) == 0 ||
                               strncasecmp(cell.bytes + cell.length - 3, " id", 3) == 0);
}

enum header_evidence header_evidence(const struct cells *row)
{
    const enum rank src = best_rank(row, FIELD_SRC), dst = best_rank(row, FIELD_DST);
    const bool has_op = best_rank(row, FIELD_OP) != RANK_NONE;
    const bool has_more =
        has_op || best_rank(row, FIELD_TIME) != RANK_NONE || best_rank(row, FIELD_WEIGHT) != RANK_NONE;
    if (src != RANK_NONE && dst != RANK_NONE)
        return has_more || (src > RANK_WEAK && dst > RANK_WEAK) ? HEADER_CERTAIN : HEADER_POSSIBLE;
    if (has_op && best_rank(row, FIELD_NODE) != RANK_NONE) return HEADER_CERTAIN;
    if (row->count >= 2 && names_an_id(row->text[0]) && names_an_id(row->text[1])) return HEADER_LIKELY;
    const bool names_a_value =
        best_rank(row, FIELD_TIME) > RANK_WEAK || best_rank(row, FIELD_WEIGHT) > RANK_WEAK;
    return row->count > 2 && names_a_value ? HEADER_LIKELY : HEADER_NONE;
}

bool header_is_wholly_known(const struct cells *row, enum field end)
{
    for (size_t i = 0; i < row->count; i++) {
        enum field field = FIELD_OP;
        while (field < end && rank_as(row->text[i], field) == RANK_NONE) field++;
        if (field == end) return false;
    }
    return best_rank(row, FIELD_SRC) != RANK_NONE && best_rank(row, FIELD_DST) != RANK_NONE;
}

static enum rank rank_by_name(struct accrete_text cell, struct accrete_text name)
{
    if (text_equal(cell, name)) return RANK_EXACT;
    const bool alike = cell.length == name.length && strncasecmp(cell.bytes, name.bytes, name.length) == 0;
    return alike ? RANK_OWN : RANK_NONE;
}

static bool is_given_name(struct accrete_text cell, const struct columns *columns)
{
    for (enum field field = FIELD_OP; field < FIELD_COUNT; field++)
        if (columns->mapped[field] && rank_by_name(cell, columns->names[field]) != RANK_NONE) return true;
    return false;
}

bool header_has_given_name(const struct cells *row, const struct columns *columns)
{
    for (size_t i = 0; i < row->count; i++)
        if (row->text[i].length > 0 && is_given_name(row->text[i], columns)) return true;
    return false;
}

static enum rank rank_unless_mapped(struct accrete_text cell, const struct columns *columns, enum field field)
{
    return is_given_name(cell, columns) ? RANK_NONE : rank_as(cell, field);
}

bool header_has_graph(const struct cells *row, const struct columns *columns)
{
    for (size_t i = 0; i < row->count; i++)
        if (rank_unless_mapped(row->text[i], columns, FIELD_GRAPH) != RANK_NONE) return true;
    return false;
}

static enum accrete_status locate(const struct cells *row, const struct columns *columns, enum field field,
                                  size_t *position, struct accrete_error *error)
{
    const struct accrete_text name = columns->names[field];
    enum rank best = RANK_NONE;
    size_t rival = COLUMN_NONE;
    *position = COLUMN_NONE;
    if (columns->mapped[field] && name.length == 0) return ACCRETE_OK;
    for (size_t i = 0; i < row->count; i++) {
        const enum rank rank = columns->mapped[field] ? rank_by_name(row->text[i], name)
                                                      : rank_unless_mapped(row->text[i], columns, field);
        if (rank == RANK_NONE || rank < best) continue;
        rival = rank == best ? *position : COLUMN_NONE;
        *position = i;
        best = rank;
    }
    if (rival != COLUMN_NONE) {
        return error_set(error, ACCRETE_BAD_INPUT, "both %s and %s could be the %s; choose with --columns",
                         quote(row->text[rival]).text, quote(row->text[*position]).text,
                         FIELD_NAMES[field].bytes);
    }
    if (best != RANK_NONE || !columns->mapped[field]) return ACCRETE_OK;
    return error_set(error, ACCRETE_BAD_INPUT, "the header has no column %s, which --columns names as %s",
                     quote(name).text, FIELD_NAMES[field].bytes);
}

enum accrete_status header_locate(const struct cells *row, const struct columns *columns,
                                  size_t positions[FIELD_COUNT], struct accrete_error *error)
{
    for (enum field field = FIELD_OP; field < FIELD_COUNT; field++)
        TRY(locate(row, columns, field, &positions[field], error));
    if (positions[FIELD_SRC] != COLUMN_NONE && positions[FIELD_DST] != COLUMN_NONE) return ACCRETE_OK;
    if (positions[FIELD_OP] != COLUMN_NONE && positions[FIELD_NODE] != COLUMN_NONE) return ACCRETE_OK;
    return error_set(error, ACCRETE_BAD_INPUT,
                     "the header has no column for %s; pass --columns src=NAME,dst=NAME",
                     positions[FIELD_SRC] == COLUMN_NONE ? "src" : "dst");
}
