/* Embedding the engine: two triangles form and are linked, and each move is printed as it happens.
 *
 *     cc embed.c $(pkg-config --cflags --libs accrete) -o embed
 */
#include <accrete.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *const links[][2] = {{"ada", "bob"}, {"bob", "cy"},  {"cy", "ada"}, {"dee", "eli"},
                                       {"eli", "fay"}, {"fay", "dee"}, {"cy", "dee"}};

static struct accrete_text text(const char *string)
{
    return (struct accrete_text){string, strlen(string)};
}

/* Only `moved` changes list nodes. The other types tell the story of the communities. */
static enum accrete_status print_moves(void *context, const struct accrete_change *change,
                                       struct accrete_error *error)
{
    (void)context;
    (void)error;
    for (size_t i = 0; i < change->node_count; i++)
        printf("event %" PRIu64 ": %.*s moves to community %" PRIu64 "\n", change->event,
               (int)change->nodes[i].length, change->nodes[i].bytes, change->to);
    return ACCRETE_OK;
}

static enum accrete_status add_link(struct accrete *engine, struct accrete_commit *commit, const char *src,
                                    const char *dst, struct accrete_error *error)
{
    const struct accrete_event event = {.op = ACCRETE_ADD_EDGE,
                                        .src = text(src),
                                        .dst = text(dst),
                                        .time_us = ACCRETE_NO_TIME,
                                        .weight = ACCRETE_MILLION};
    size_t applied = 0;
    enum accrete_status status = accrete_apply(engine, &event, 1, &applied, error);
    if (status == ACCRETE_OK) status = accrete_take(engine, commit, error);
    if (status == ACCRETE_OK) status = accrete_commit_each_change(commit, print_moves, NULL, error);
    return status;
}

int main(void)
{
    const struct accrete_settings settings = accrete_default_settings();
    struct accrete_error error = {"out of memory"};
    struct accrete *engine = NULL;
    struct accrete_commit *commit = accrete_commit_create();
    enum accrete_status status = commit ? accrete_create(&settings, &engine, &error) : ACCRETE_NO_MEMORY;
    for (size_t i = 0; status == ACCRETE_OK && i < sizeof links / sizeof *links; i++)
        status = add_link(engine, commit, links[i][0], links[i][1], &error);

    if (status == ACCRETE_OK)
        printf("%" PRIu64 " communities, modularity %.3f\n", accrete_stats(engine).communities,
               accrete_modularity(engine));
    else
        (void)fprintf(stderr, "%s\n", error.message);
    accrete_commit_destroy(commit);
    accrete_destroy(engine);
    return status == ACCRETE_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
