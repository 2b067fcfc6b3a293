/* Reading the INI file that --config names. */
#ifndef ACCRETE_CLI_CONFIG_FILE_H
#define ACCRETE_CLI_CONFIG_FILE_H

#include "accrete.h"

struct config_entry {
    const char *section, *name, *value; /* Valid until the visitor returns. */
    int line;
};

typedef enum accrete_status config_visitor(void *context, const struct config_entry *entry,
                                           struct accrete_error *error);

/* An error, the visitor's too, names the file and the line. It never shows the line, which may be secret. */
enum accrete_status config_file_read(const char *path, config_visitor *visit, void *context,
                                     struct accrete_error *error);

#endif
