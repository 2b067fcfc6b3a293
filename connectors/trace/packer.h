/* Compressing output as the name of its file promises. */
#ifndef ACCRETE_TRACE_PACKER_H
#define ACCRETE_TRACE_PACKER_H

#include "support/buffer.h"

struct packer;

/* Sets *packer to NULL unless `path` ends in .gz or .zst. BAD_SETTING if it names another kind of archive. */
enum accrete_status packer_create(const char *path, struct packer **packer, struct accrete_error *error);
void packer_destroy(struct packer *packer); /* Accepts NULL. */

/* Append to `out` what is ready of the compressed form; with `is_last`, all of it. A lack of memory shows as
 * out->failed. */
void packer_pack(struct packer *packer, struct accrete_text text, bool is_last, struct buffer *out);

#endif
