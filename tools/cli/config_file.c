/* inih parses the lines. Its own line buffer holds 200 bytes, fewer than a real list of brokers needs, so
 * it is shown the start of each line, and a long value is taken from the whole one. */
#include "config_file.h"

#include "support/error.h"

#include <ctype.h>
#include <errno.h>
#include <ini.h>
#include <stdio.h>
#include <string.h>

enum { LINE_BYTES_MAX = 16384 };

struct config_reader {
    FILE *file;
    config_visitor *visit;
    void *context;
    enum accrete_status status;
    struct accrete_error *error;
    int number;
    char line[LINE_BYTES_MAX + 1];
    const char *start; /* Of the line's text, after any indent, which inih would take for a continuation. */
    const char *shown; /* inih's copy of `start`, if that was cut short; else NULL. */
};

/* inih's rule, which has to hold in the part of a line that it does not see as well. */
static size_t length_before_comment(const char *line, size_t length)
{
    for (size_t i = 1; i < length; i++)
        if (line[i] == ';' && isspace((unsigned char)line[i - 1])) return i;
    return length;
}

static char *read_line(char *shown, int capacity, void *context)
{
    struct config_reader *reader = context;
    if (reader->status != ACCRETE_OK) return NULL;
    reader->number++;
    size_t length = 0;
    int byte = getc(reader->file);
    if (byte == EOF) return NULL;
    for (; byte != EOF && byte != '\n'; byte = getc(reader->file)) {
        if (byte == '\0' || length == LINE_BYTES_MAX) {
            reader->status = error_set(reader->error, ACCRETE_BAD_SETTING,
                                       "expected UTF-8 text, with at most %d bytes a line", LINE_BYTES_MAX);
            return NULL;
        }
        reader->line[length++] = (char)byte;
    }
    length = length_before_comment(reader->line, length);
    while (length > 0 && isspace((unsigned char)reader->line[length - 1])) length--;
    reader->line[length] = '\0';
    reader->start = reader->line + strspn(reader->line, " \t");

    /* Two bytes stay spare, because inih takes a full buffer to mean that the line goes on. */
    const int room = capacity - 2;
    reader->shown = snprintf(shown, (size_t)room, "%s", reader->start) >= room ? shown : NULL;
    return shown;
}

static int visit_entry(void *context, const char *section, const char *name, const char *value)
{
    struct config_reader *reader = context;
    if (reader->shown != NULL) value = reader->start + (value - reader->shown);
    const struct config_entry entry = {section, name, value, reader->number};
    reader->status = reader->visit(reader->context, &entry, reader->error);
    return 1;
}

static enum accrete_status cannot_read(const char *path, struct accrete_error *error)
{
    return error_set(error, ACCRETE_BAD_SETTING, "cannot read the config file %s: %s", path, strerror(errno));
}

enum accrete_status config_file_read(const char *path, config_visitor *visit, void *context,
                                     struct accrete_error *error)
{
    struct config_reader reader = {
        .file = fopen(path, "re"), .visit = visit, .context = context, .error = error};
    if (reader.file == NULL) return cannot_read(path, error);
    const int bad_line = ini_parse_stream(read_line, &reader, visit_entry, &reader);
    enum accrete_status status = reader.status;
    if (ferror(reader.file))
        status = cannot_read(path, error);
    else if (bad_line != 0)
        status = error_set(error, ACCRETE_BAD_SETTING, "%s:%d: expected name = value", path, bad_line);
    else if (status != ACCRETE_OK)
        error_format(error, "%s:%d: %s", path, reader.number, error->message);
    (void)fclose(reader.file);
    return status;
}
