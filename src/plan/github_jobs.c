#include "plan/github_jobs.h"

#include "base/text.h"
#include "compat/axis.h"

enum {
    SYSTEMS = 3,
    /* A job's outputs may hold 1 MB, counted as UTF-16. */
    MOST_OUTPUT_CHARACTERS = 500000,
};

/* In the order of axis_systems. */
static const char *const usual_runners[SYSTEMS] = {"ubuntu-24.04", "ubuntu-24.04-arm",
                                                   "windows-2022"};

static bool choose_runner(const char *choice, json_t *runners, GError **error)
{
    g_auto(GStrv) pair = g_strsplit(choice, "=", 2);
    g_auto(GStrv) labels = g_strsplit(*pair && pair[1] ? pair[1] : "", ",", -1);
    bool complete = *labels;

    for (char **label = labels; *label; label++) {
        complete = complete && *g_strstrip(*label);
    }
    if (!complete) {
        return fail(error, STATUS_USAGE, "--runner takes OS=LABEL[,LABEL...], not '%s'", choice);
    }
    g_autofree char *os = axis_parse(AXIS_OS, pair[0], NULL, error);
    if (os) {
        json_object_set_new(runners, os,
                            labels[1] ? json_from_strv(labels) : json_from_text(labels[0]));
    }
    return os != NULL;
}

static json_t *choose_runners(char *const *choices, GError **error)
{
    g_autoptr(json_t) runners = json_object();

    for (int i = 0; i < SYSTEMS; i++) {
        json_object_set_new(runners, axis_systems[i], json_string(usual_runners[i]));
    }
    for (; choices && *choices; choices++) {
        if (!choose_runner(*choices, runners, error)) {
            return NULL;
        }
    }
    return g_steal_pointer(&runners);
}

/* A cell, with what decides its job. */
typedef struct {
    const Member *member;
    const Cell *cell;
    const char *torch; /* NULL also where several torch versions stay together */
} Item;

/* Puts the cells that share code side by side, and those that share a toolkit near each other. */
static int compare_items(const void *a, const void *b)
{
    const Item *left = a;
    const Item *right = b;
    int order = version_compare(left->cell->cuda, right->cell->cuda);

    if (order == 0 && left->torch && right->torch) {
        order = version_compare(left->torch, right->torch);
    }
    order = order ? order : g_strcmp0(left->torch, right->torch);
    return order ? order : strcmp(left->member->group->name, right->member->group->name);
}

/* The groups with a recipe on torch's stable ABI, or in which a cell with torch needs one without.
 */
static GHashTable *find_mixed(const RecipeSet *set)
{
    GHashTable *mixed = g_hash_table_new(NULL, NULL);

    for (guint i = 0; i < set->chosen->len; i++) {
        const Member *member = set->chosen->pdata[i];
        if (member->recipe->build.stable_abi) {
            g_hash_table_add(mixed, member->group);
        }
        for (guint j = 0; member->needs->len > 0 && j < member->plan->cells->len; j++) {
            const Cell *cell = member->plan->cells->pdata[j];
            g_autoptr(GArray) siblings = member_siblings(member, cell);
            for (guint k = 0; cell->torch && k < siblings->len; k++) {
                if (!g_array_index(siblings, Sibling, k).cell->torch) {
                    g_hash_table_add(mixed, member->group);
                }
            }
        }
    }
    return mixed;
}

/* On Windows, cells share no compiled code. */
static GArray *list_items(const RecipeSet *set, const char *os, bool split_torch)
{
    bool joined = !split_torch && g_str_has_prefix(os, "linux");
    g_autoptr(GHashTable) mixed = find_mixed(set);
    GArray *items = g_array_new(FALSE, FALSE, sizeof(Item));

    for (guint i = 0; i < set->chosen->len; i++) {
        const Member *member = set->chosen->pdata[i];
        for (guint j = 0; j < member->plan->cells->len; j++) {
            const Cell *cell = member->plan->cells->pdata[j];
            bool together = joined || g_hash_table_contains(mixed, member->group);
            Item item = {member, cell, together ? NULL : cell->torch};
            if (g_str_equal(cell->os.name, os)) {
                g_array_append_val(items, item);
            }
        }
    }
    g_array_sort(items, compare_items);
    return items;
}

/* One OS's cells, as an array of arrays of Item that must each stay together. */
static GPtrArray *group_cells(const RecipeSet *set, const char *os, bool split_torch)
{
    GPtrArray *groups = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    g_autoptr(GArray) items = list_items(set, os, split_torch);

    for (guint i = 0; i < items->len; i++) {
        const Item *item = &g_array_index(items, Item, i);
        if (i == 0 || compare_items(item - 1, item) != 0) {
            g_ptr_array_add(groups, g_array_new(FALSE, FALSE, sizeof(Item)));
        }
        g_array_append_vals(groups->pdata[groups->len - 1], item, 1);
    }
    return groups;
}

/* Gives each OS a job, and each further job to the OS whose jobs have the most groups. */
static bool share_jobs(const GPtrArray *systems, int most_jobs, guint *shares)
{
    int left = most_jobs;

    for (int i = 0; i < SYSTEMS; i++) {
        shares[i] = ((GPtrArray *)systems->pdata[i])->len > 0;
        left -= (int)shares[i];
    }
    for (int jobs = left; jobs > 0; jobs--) {
        int neediest = -1;
        double heaviest = 1;
        for (int i = 0; i < SYSTEMS; i++) {
            double load = (double)((GPtrArray *)systems->pdata[i])->len / MAX(shares[i], 1);
            neediest = load > heaviest ? i : neediest;
            heaviest = MAX(load, heaviest);
        }
        if (neediest >= 0) {
            shares[neediest]++;
        }
    }
    return left >= 0;
}

static bool has_one_torch(const GArray *items)
{
    const char *first = g_array_index(items, Item, 0).cell->torch;

    for (guint i = 1; first && i < items->len; i++) {
        if (g_strcmp0(g_array_index(items, Item, i).cell->torch, first) != 0) {
            return false;
        }
    }
    return first != NULL;
}

/* For a job that begins with this item. It is unique, and fit for an artifact. */
static char *name_job(const Item *item, bool with_torch, guint further_groups)
{
    g_autofree char *versions = cell_expand(
        item->cell, with_torch ? "torch{torch}-cu{cuda_number}" : "cu{cuda_number}", NULL);
    g_autofree char *recipe =
        item->member->among_many ? g_strconcat(item->member->group->name, "-", NULL) : g_strdup("");
    g_autofree char *more =
        further_groups > 0 ? g_strdup_printf("-and-%u", further_groups) : g_strdup("");

    return g_strconcat(recipe, item->cell->os.name, "-", versions, more, NULL);
}

/* The job for groups `from` up to `to`. */
static json_t *make_job(const GPtrArray *groups, guint from, guint to, const json_t *runners)
{
    const Item *item = &g_array_index((GArray *)groups->pdata[from], Item, 0);
    const Cell *first = item->cell;
    g_autofree char *name = name_job(item, has_one_torch(groups->pdata[from]), to - from - 1);
    g_autofree char *store = name_job(item, item->torch != NULL, to - from - 1);
    json_t *ids = json_array();

    for (guint i = from; i < to; i++) {
        const GArray *items = groups->pdata[i];
        for (guint j = 0; j < items->len; j++) {
            item = &g_array_index(items, Item, j);
            g_autofree char *id = member_cell_name(item->member, item->cell);
            json_array_append_new(ids, json_string(id));
        }
    }
    return json_pack("{ss ss sO so ss}", "name", name, "os", first->os.name, "runner",
                     json_object_get(runners, first->os.name), "cells", ids, "store", store);
}

json_t *plan_to_github(const RecipeSet *set, const GithubJobOptions *options, GError **error)
{
    g_autoptr(json_t) chosen = choose_runners(options->runners, error);
    g_autoptr(GPtrArray) systems =
        g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    g_autoptr(json_t) jobs = json_array();
    guint shares[SYSTEMS];

    if (!chosen) {
        return NULL;
    }
    for (int i = 0; i < SYSTEMS; i++) {
        g_ptr_array_add(systems, group_cells(set, axis_systems[i], options->split_torch));
    }
    if (!share_jobs(systems, options->most_jobs, shares)) {
        error_set(error, STATUS_USAGE, "--max-jobs %d is too few: each OS needs a job",
                  options->most_jobs);
        return NULL;
    }
    for (int i = 0; i < SYSTEMS; i++) {
        const GPtrArray *groups = systems->pdata[i];
        for (guint job = 0; job < shares[i]; job++) {
            json_array_append_new(jobs, make_job(groups, job * groups->len / shares[i],
                                                 (job + 1) * groups->len / shares[i], chosen));
        }
    }
    if (json_dumpb(jobs, NULL, 0, JSON_COMPACT) > MOST_OUTPUT_CHARACTERS) {
        error_set(
            error, STATUS_USAGE,
            "%u cells pass GitHub's limit of 1 MB for a job's output; choose some with --only",
            recipe_set_count_cells(set));
        return NULL;
    }
    return json_pack("{sO}", "include", jobs);
}
