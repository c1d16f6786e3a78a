#include "plan/needs_order.h"

#include "base/suggest.h"
#include "base/words.h"

static void blame_name(Member *member, const Member *other)
{
    if (!member->fault) {
        error_set(&member->fault, STATUS_USAGE,
                  "%s: %s has the name '%s' too; give each recipe its own", member->path,
                  other->path, other->name);
    }
}

/* Letter case does not count, since names become folders. */
static GHashTable *index_names(const GPtrArray *members)
{
    GHashTable *by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    for (guint i = 0; i < members->len; i++) {
        Member *member = members->pdata[i];
        char *name = g_ascii_strdown(member->name, -1);
        Member *other = g_hash_table_lookup(by_name, name);
        if (other) {
            blame_name(member, other);
            blame_name(other, member);
        }
        g_hash_table_insert(by_name, name, member);
    }
    return by_name;
}

static void blame_unknown(Member *member, const char *name, const GPtrArray *members)
{
    g_autoptr(GPtrArray) names = words_new();

    for (guint i = 0; i < members->len; i++) {
        const Member *other = members->pdata[i];
        if (other != member) {
            words_add(names, other->name);
        }
    }
    const char *closest = suggest_closest(name, (const char *const *)words_vector(names));
    g_autofree char *cure = closest ? g_strdup_printf("did you mean '%s'?", closest)
                                    : g_strdup("name its file too, or the folder of both");
    error_set(&member->fault, STATUS_USAGE, "%s: '%s' is not a recipe of this run; %s",
              member->recipe->needs_position, name, cure);
}

static void resolve(Member *member, GHashTable *by_name, const GPtrArray *members)
{
    for (guint i = 0; !member->fault && member->recipe->needs[i]; i++) {
        g_autofree char *name = g_ascii_strdown(member->recipe->needs[i], -1);
        Member *needed = g_hash_table_lookup(by_name, name);
        if (needed) {
            g_ptr_array_add(member->needs, needed);
        } else {
            blame_unknown(member, member->recipe->needs[i], members);
        }
    }
}

/* The circle is the trail from `start` on. */
static void blame_cycle(const GPtrArray *trail, guint start)
{
    guint length = trail->len - start;

    for (guint i = 0; i < length; i++) {
        Member *member = trail->pdata[start + i];
        g_autoptr(GPtrArray) names = words_new();
        for (guint j = 0; j <= length; j++) {
            words_add(names, ((const Member *)trail->pdata[start + (i + j) % length])->name);
        }
        g_autofree char *circle = words_join(names, " -> ");
        if (!member->fault) {
            error_set(&member->fault, STATUS_USAGE, "%s: 'needs' forms a cycle: %s",
                      member->recipe->needs_position, circle);
        }
    }
}

/* The length of the longest chain of needs from the member on, itself included. */
static int measure(Member *member, GHashTable *depths, GPtrArray *trail)
{
    int depth = GPOINTER_TO_INT(g_hash_table_lookup(depths, member));
    guint start;

    if (depth > 0) {
        return depth;
    }
    if (g_ptr_array_find(trail, member, &start)) {
        blame_cycle(trail, start);
        return 0;
    }
    g_ptr_array_add(trail, member);
    for (guint i = 0; i < member->needs->len; i++) {
        int below = measure(member->needs->pdata[i], depths, trail);
        depth = MAX(depth, below);
    }
    g_ptr_array_remove_index(trail, trail->len - 1);
    g_hash_table_insert(depths, member, GINT_TO_POINTER(depth + 1));
    return depth + 1;
}

static int by_depth(const void *a, const void *b, void *depths)
{
    return GPOINTER_TO_INT(g_hash_table_lookup(depths, *(Member *const *)a)) -
           GPOINTER_TO_INT(g_hash_table_lookup(depths, *(Member *const *)b));
}

static void join_groups(const GPtrArray *members, const Member *from, Member *into)
{
    for (guint i = 0; from != into && i < members->len; i++) {
        Member *member = members->pdata[i];
        member->group = member->group == from ? into : member->group;
    }
}

/* A sibling must be importable beside the recipe that needs it. */
static void inherit_requirements(Recipe *recipe, const Recipe *needed)
{
    g_autoptr(GPtrArray) all = words_new();

    words_add_all(all, recipe->verify.requirements);
    for (char **requirement = needed->verify.requirements; *requirement; requirement++) {
        words_add_once(all, *requirement);
    }
    g_strfreev(recipe->verify.requirements);
    recipe->verify.requirements = g_strdupv(words_vector(all));
}

void needs_inherit_fault(Member *member)
{
    for (guint i = 0; !member->fault && i < member->needs->len; i++) {
        const Member *needed = member->needs->pdata[i];
        if (needed->fault) {
            error_set(&member->fault, STATUS_USAGE, "%s: it needs %s, which has an error; see %s",
                      member->recipe->needs_position, needed->name, needed->path);
        }
    }
}

void needs_order(GPtrArray *members)
{
    g_autoptr(GHashTable) by_name = index_names(members);
    g_autoptr(GHashTable) depths = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) trail = g_ptr_array_new();

    for (guint i = 0; i < members->len; i++) {
        resolve(members->pdata[i], by_name, members);
    }
    for (guint i = 0; i < members->len; i++) {
        measure(members->pdata[i], depths, trail);
    }
    g_ptr_array_sort_with_data(members, by_depth, depths);
    for (guint i = 0; i < members->len; i++) {
        Member *member = members->pdata[i];
        needs_inherit_fault(member);
        for (guint j = 0; !member->fault && j < member->needs->len; j++) {
            const Member *needed = member->needs->pdata[j];
            join_groups(members, member->group, needed->group);
            inherit_requirements(member->recipe, needed->recipe);
        }
    }
}
