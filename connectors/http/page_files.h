/* The files of the folder `page`, which the build puts into the program. */
#ifndef ACCRETE_HTTP_PAGE_FILES_H
#define ACCRETE_HTTP_PAGE_FILES_H

#include "accrete.h"

struct page_file {
    const char *path, *type;
    struct accrete_text content;
};

/* Ends with a row whose path is NULL. */
extern const struct page_file page_files[];

#endif
