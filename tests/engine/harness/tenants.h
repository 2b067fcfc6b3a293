/* The graphs of a site. Each has its own stream, and a twin that gets the same events but never meets a
 * store.
 */
#ifndef ACCRETE_TESTS_TENANTS_H
#define ACCRETE_TESTS_TENANTS_H

#include "answers.h"
#include "site.h"

struct tenant {
    struct buffer name;
    struct stream stream;
    size_t done;
    struct rig *own; /* Its engine is loaded from the site, and its subscriber hears what that stored. */
    struct rig *twin;
    struct chronicle chronicle;
    bool present; /* It was written, and not dropped since. */
};

struct tenants {
    struct accrete_settings settings;
    struct tenant *of;
    size_t count;
    size_t longest_commit;
    uint64_t drop_odds;
    uint64_t drops;
    uint64_t *random;
};

/* Fill in `of`, once the rest is set. */
void tenants_begin(struct tenants *tenants, struct recipe recipe, struct site *site);
void tenants_end(struct tenants *tenants);
bool tenants_are_done(const struct tenants *tenants);

/* Load every engine anew, or each with odds of one in so many. */
void tenants_reload(struct tenants *tenants, struct site *site, uint64_t odds);

/* Write the next events of some graphs, and check the changes that the site then gives against the twins'. */
void tenants_commit(struct tenants *tenants, struct site *site, struct accrete_text position);
/* Write events that are not the next, and tell nobody. Rewind and reload afterwards. */
void tenants_stray(struct tenants *tenants, struct site *site);

/* The site lists the graphs that are present, and its views answer as their engines and changes would. */
void tenants_assert_views(struct tenants *tenants, struct site *site);
/* Each graph verifies, for a reader that chooses it. This reopens the site. */
void tenants_assert_sound(struct tenants *tenants, struct site *site);

#endif
