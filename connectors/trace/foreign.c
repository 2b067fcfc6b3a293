/* Signatures of the formats that are refused, each with its advice. */
#include "trace/foreign.h"

#include "support/buffer.h"
#include "support/error.h"

enum { TAR_MAGIC_OFFSET = 257 };

struct signature {
    const char *prefix, *advice;
};

static const char UTF16[] = "this is UTF-16 text; convert it with: iconv -f UTF-16 -t UTF-8";
static const char GML[] = "this is GML, which is not a trace; export the graph as an edge list";
static const char XML[] = "this is XML, which is not a trace; export the graph as an edge list";
static const char DOT[] = "this is a Graphviz file, which is not a trace; export the graph as an edge list";

static const struct signature OPENINGS[] = {
    {"\3757zXZ", "this is compressed with xz; pipe it in: xz -dc FILE | accrete replay -"},
    {"BZh91AY&SY", "this is compressed with bzip2; pipe it in: bzip2 -dc FILE | accrete replay -"},
    {"PK\x03\x04", "this is a zip archive or a spreadsheet; unpack it, or save it as CSV"},
    {"PAR1\x15", "this is a Parquet file; export it as CSV"},
    {"\xff\xfe", UTF16},
    {"\xfe\xff", UTF16},
    {NULL, NULL},
};

static const struct signature FIRST_LINES[] = {
    {"Creator \"", GML},
    {"graph [", GML},
    {"<?xml", XML},
    {"<graphml", XML},
    {"digraph {", DOT},
    {"graph {", DOT},
    {"*Vertices", "this is a Pajek file, which is not a trace; export the graph as an edge list"},
    {NULL, NULL},
};

static bool has_at(struct accrete_text text, size_t offset, const char *bytes, size_t length)
{
    return text.length >= offset + length && memcmp(text.bytes + offset, bytes, length) == 0;
}

static enum accrete_status check(struct accrete_text text, const struct signature *signature,
                                 struct accrete_error *error)
{
    for (; signature->prefix != NULL; signature++) {
        if (has_at(text, 0, signature->prefix, strlen(signature->prefix)))
            return error_set(error, ACCRETE_BAD_INPUT, "%s", signature->advice);
    }
    return ACCRETE_OK;
}

enum accrete_status foreign_check_opening(struct accrete_text opening, struct accrete_error *error)
{
    TRY(check(opening, OPENINGS, error));
    if (has_at(opening, TAR_MAGIC_OFFSET, "ustar", 5) && memchr(opening.bytes, 0, TAR_MAGIC_OFFSET))
        return error_set(error, ACCRETE_BAD_INPUT, "this is a tar archive; unpack it first");
    for (size_t i = 0; i < 2; i++) {
        if (has_at(opening, i, "", 1) && has_at(opening, i + 2, "", 1))
            return error_set(error, ACCRETE_BAD_INPUT, "%s", UTF16);
    }
    return ACCRETE_OK;
}

enum accrete_status foreign_check_line(struct accrete_text line, struct accrete_error *error)
{
    if (text_equal(line, text_of("graph"))) return error_set(error, ACCRETE_BAD_INPUT, "%s", GML);
    if (text_equal(line, text_of("[")) || text_equal(line, text_of("{"))) {
        return error_set(error, ACCRETE_BAD_INPUT,
                         "this JSON spans lines, but a trace has one event on each; convert it with: jq -c "
                         "%s",
                         line.bytes[0] == '[' ? "'.[]'" : ".");
    }
    return check(line, FIRST_LINES, error);
}
