/* gzip by zlib, and zstd. */
#include "trace/packer.h"

#include "support/error.h"

#include <stdlib.h>
#include <strings.h>
#include <zlib.h>
#include <zstd.h>

enum { CHUNK = 128 << 10, GZIP_WINDOW_BITS = 16 + MAX_WBITS, GZIP_MEMORY_LEVEL = 8 };

struct packer {
    z_stream zlib;
    ZSTD_CStream *zstd; /* NULL for gzip. */
};

static bool start_gzip(struct packer *packer)
{
    /* The default level would take most of the time of whatever makes the events. */
    return deflateInit2(&packer->zlib, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW_BITS, GZIP_MEMORY_LEVEL,
                        Z_DEFAULT_STRATEGY) == Z_OK;
}

static bool start_zstd(struct packer *packer)
{
    packer->zstd = ZSTD_createCStream();
    return packer->zstd != NULL &&
           !ZSTD_isError(ZSTD_CCtx_setParameter(packer->zstd, ZSTD_c_checksumFlag, 1));
}

enum accrete_status packer_create(const char *path, struct packer **packer, struct accrete_error *error)
{
    static const char *const unwritten[] = {".xz", ".bz2", ".zip", ".lz4", ".7z", ".tar", ".tgz"};
    *packer = NULL;
    const char *suffix = strrchr(path, '.');
    if (suffix == NULL) return ACCRETE_OK;
    for (size_t i = 0; i < sizeof unwritten / sizeof *unwritten; i++) {
        if (strcasecmp(suffix, unwritten[i]) == 0)
            return error_set(error, ACCRETE_BAD_SETTING,
                             "cannot write %s: only .gz and .zst files are compressed", path);
    }
    const bool is_gzip = strcasecmp(suffix, ".gz") == 0;
    if (!is_gzip && strcasecmp(suffix, ".zst") != 0) return ACCRETE_OK;

    struct packer *made = calloc(1, sizeof *made);
    if (made == NULL || !(is_gzip ? start_gzip(made) : start_zstd(made))) {
        packer_destroy(made);
        return error_no_memory(error);
    }
    *packer = made;
    return ACCRETE_OK;
}

void packer_destroy(struct packer *packer)
{
    if (packer == NULL) return;
    deflateEnd(&packer->zlib);
    ZSTD_freeCStream(packer->zstd);
    free(packer);
}

static void pack_gzip(z_stream *zlib, struct accrete_text text, bool is_last, struct buffer *out)
{
    zlib->next_in = (Bytef *)text.bytes;
    zlib->avail_in = (uInt)text.length;
    while (buffer_reserve(out, CHUNK)) {
        zlib->next_out = (Bytef *)out->bytes + out->length;
        zlib->avail_out = CHUNK;
        (void)deflate(zlib, is_last ? Z_FINISH : Z_NO_FLUSH); /* It cannot fail once it has started. */
        out->length += CHUNK - zlib->avail_out;
        if (zlib->avail_out > 0) return;
    }
}

static void pack_zstd(ZSTD_CStream *zstd, struct accrete_text text, bool is_last, struct buffer *out)
{
    ZSTD_inBuffer in = {text.bytes, text.length, 0};
    while (!out->failed && buffer_reserve(out, CHUNK)) {
        ZSTD_outBuffer room = {out->bytes + out->length, CHUNK, 0};
        const size_t left = ZSTD_compressStream2(zstd, &room, &in, is_last ? ZSTD_e_end : ZSTD_e_continue);
        out->failed = ZSTD_isError(left);
        out->length += room.pos;
        if (is_last ? left == 0 : in.pos == in.size) return;
    }
}

void packer_pack(struct packer *packer, struct accrete_text text, bool is_last, struct buffer *out)
{
    if (packer->zstd != NULL)
        pack_zstd(packer->zstd, text, is_last, out);
    else
        pack_gzip(&packer->zlib, text, is_last, out);
}
