#include "plan/recipe_set.h"

#include "base/words.h"
#include "io/files.h"
#include "os/fs.h"
#include "plan/needs_order.h"

enum {
    MOST_RECIPES = 1000
};

void recipe_set_free(RecipeSet *set)
{
    g_ptr_array_unref(set->warnings);
    g_ptr_array_unref(set->faulty);
    g_ptr_array_unref(set->chosen);
    g_ptr_array_unref(set->members);
    g_free(set);
}

static bool list_folder(const char *folder, GPtrArray *files, GPtrArray *warnings, GError **error)
{
    g_auto(GStrv) names = folder_read(folder, error);
    guint earlier = files->len;

    for (char **name = names; name && *name; name++) {
        g_autofree char *path = path_forward(g_build_filename(folder, *name, NULL));
        g_autofree char *lower = g_ascii_strdown(*name, -1);
        if (strchr("_.", **name) || path_is_folder(path)) {
            continue;
        }
        if (g_str_has_suffix(lower, ".yml")) {
            words_add(files, path);
        } else if (g_str_has_suffix(lower, ".yaml")) {
            g_ptr_array_add(warnings,
                            g_strdup_printf("%s is left out, since it is not a *.yml file", path));
        }
    }
    return names && (files->len > earlier ||
                     fail(error, STATUS_USAGE,
                          "%s holds no recipe: no *.yml whose name does not start with _", folder));
}

static GPtrArray *list_files(char *const *paths, GPtrArray *warnings, GError **error)
{
    g_autoptr(GPtrArray) files = words_new();

    for (; *paths; paths++) {
        if (!path_is_folder(*paths)) {
            words_add(files, *paths);
        } else if (!list_folder(*paths, files, warnings, error)) {
            return NULL;
        }
    }
    if (files->len > MOST_RECIPES) {
        error_set(error, STATUS_USAGE, "%u files pass the limit of %d recipes in one run",
                  files->len, MOST_RECIPES);
        return NULL;
    }
    return g_steal_pointer(&files);
}

/* With one file, a fault ends the command. */
static bool check_lone(const RecipeSet *set, GError **error)
{
    const Member *first = set->members->pdata[0];

    if (!set->many && first->fault) {
        g_propagate_error(error, g_error_copy(first->fault));
        return false;
    }
    return true;
}

RecipeSet *recipe_set_load(char *const *paths, GError **error)
{
    g_autoptr(RecipeSet) set = g_new(RecipeSet, 1);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    *set = (RecipeSet){paths[1] || path_is_folder(paths[0]),
                       g_ptr_array_new_with_free_func((GDestroyNotify)member_free),
                       g_ptr_array_new(), g_ptr_array_new(), words_new()};
    g_autoptr(GPtrArray) files = list_files(paths, set->warnings, error);
    if (!files) {
        return NULL;
    }
    for (guint i = 0; i < files->len; i++) {
        if (g_hash_table_add(seen, os_real_path(files->pdata[i]) ?: g_strdup(files->pdata[i]))) {
            g_ptr_array_add(set->members, member_load(files->pdata[i], set->many));
        }
    }
    needs_order(set->members);
    bool readable = ((const Member *)set->members->pdata[0])->recipe;
    return readable || check_lone(set, error) ? g_steal_pointer(&set) : NULL;
}

typedef struct {
    RecipeSet *set;
    const Choice *choice;
    char *const *only;  /* never empty */
    bool *used;         /* for each glob */
    GHashTable *needed; /* each Cell that a chosen one needs */
} Chooser;

/* False where every glob names other recipes. */
static bool may_be_chosen(const Chooser *chooser, const Member *member)
{
    for (char *const *glob = chooser->only; *glob; glob++) {
        g_autofree char *recipe = g_strndup(*glob, strcspn(*glob, "/"));
        if (!strchr(*glob, '/') || g_pattern_match_simple(recipe, member->name)) {
            return true;
        }
    }
    return false;
}

static bool override_source(const Chooser *chooser, GError **error)
{
    const GPtrArray *members = chooser->set->members;
    const Member *found = members->pdata[0];
    guint count = 0;

    for (guint i = 0; members->len > 1 && i < members->len; i++) {
        if (may_be_chosen(chooser, members->pdata[i])) {
            found = members->pdata[i];
            count++;
        }
    }
    if (members->len > 1 && count != 1) {
        return fail(error, STATUS_USAGE,
                    "--source is for one recipe; choose it with --only 'RECIPE/*'");
    }
    return found->fault || recipe_override_source(found->recipe, chooser->choice->source, error);
}

/* Among many, a recipe that is sound but has nothing for an existing environment is passed over. */
static void plan_member(const Chooser *chooser, Member *member)
{
    const PlanInstalled *installed = chooser->choice->installed;

    needs_inherit_fault(member);
    if (member->fault || member_plan(member, installed, &member->fault) || !installed ||
        !chooser->set->many) {
        return;
    }
    g_autoptr(Plan) whole = plan_make(member->recipe, NULL, NULL);
    if (whole && may_be_chosen(chooser, member)) {
        words_add(chooser->set->warnings, member->fault->message);
    }
    if (whole) {
        g_clear_pointer(&member->possible, plan_free);
        g_clear_error(&member->fault);
    }
}

static bool is_chosen(const Chooser *chooser, const Member *member, const Cell *cell)
{
    g_autofree char *name = g_strconcat(member->name, "/", cell->id, NULL);
    bool chosen = g_hash_table_contains(chooser->needed, cell);

    for (guint i = 0; chooser->only[i]; i++) {
        const char *glob = chooser->only[i];
        if (g_pattern_match_simple(glob, cell->id) ||
            ((member->among_many || strchr(glob, '/')) && g_pattern_match_simple(glob, name))) {
            chosen = chooser->used[i] = true;
        }
    }
    return chosen;
}

static void choose_cells(const Chooser *chooser, Member *member)
{
    const Plan *possible = member->possible;

    member->plan = plan_new_view();
    for (guint i = 0; chooser->choice->with_siblings && i < possible->cells->len; i++) {
        const Cell *cell = possible->cells->pdata[i];
        if (cell->builder && is_chosen(chooser, member, cell)) {
            g_hash_table_add(chooser->needed, (Cell *)cell->builder);
        }
    }
    for (guint i = 0; i < possible->cells->len; i++) {
        Cell *cell = possible->cells->pdata[i];
        if (!is_chosen(chooser, member, cell)) {
            continue;
        }
        g_ptr_array_add(member->plan->cells, cell);
        g_autoptr(GArray) siblings = member_siblings(member, cell);
        for (guint j = 0; chooser->choice->with_siblings && j < siblings->len; j++) {
            g_hash_table_add(chooser->needed, (Cell *)g_array_index(siblings, Sibling, j).cell);
        }
    }
    for (guint i = 0; i < possible->dropped->len; i++) {
        Dropped *dropped = possible->dropped->pdata[i];
        if (is_chosen(chooser, member, dropped->cell)) {
            g_ptr_array_add(member->plan->dropped, dropped);
        }
    }
}

static void sort_out(const Chooser *chooser, Member *member)
{
    RecipeSet *set = chooser->set;

    if (member->fault && may_be_chosen(chooser, member)) {
        g_ptr_array_add(set->faulty, member);
    }
    if (!member->plan || member->plan->cells->len == 0) {
        return;
    }
    g_ptr_array_add(set->chosen, member);
    for (guint i = 0; i < member->possible->warnings->len; i++) {
        const char *text = member->possible->warnings->pdata[i];
        g_ptr_array_add(set->warnings,
                        set->many ? g_strconcat(member->name, ": ", text, NULL) : g_strdup(text));
    }
}

static bool fail_with_all(const GPtrArray *lines, GError **error)
{
    g_autofree char *text = words_join(lines, "\n");

    return fail(error, STATUS_USAGE, "%s", text);
}

static bool refuse_empty(const Chooser *chooser, GError **error)
{
    const RecipeSet *set = chooser->set;
    g_autoptr(GPtrArray) reasons = words_new();
    g_autofree char *example = NULL;

    for (guint i = 0; i < set->faulty->len; i++) {
        words_add(reasons, ((const Member *)set->faulty->pdata[i])->fault->message);
    }
    for (guint i = 0; i < set->members->len; i++) {
        const Member *member = set->members->pdata[i];
        g_autoptr(GError) reason = NULL;
        if (member->plan && member->plan->dropped->len > 0 &&
            !plan_check_left(member->plan, member->recipe, chooser->choice->installed, &reason)) {
            words_add(reasons, reason->message);
        }
        if (member->plan && !example) {
            example = member_cell_name(member, member->possible->cells->pdata[0]);
        }
    }
    if (reasons->len == 0 && example) {
        return fail(error, STATUS_USAGE,
                    "--only '%s' matches no cell; it is a glob of whole ids, such as %s",
                    chooser->only[0], example);
    }
    words_extend(reasons, set->warnings);
    if (reasons->len == 0) {
        words_add(reasons, "no recipe has a cell to choose");
    }
    return fail_with_all(reasons, error);
}

bool recipe_set_choose(RecipeSet *set, const Choice *choice, GError **error)
{
    char *const *only = choice->only && *choice->only ? choice->only : (char *[]){"*", NULL};
    g_autofree bool *used = g_new0(bool, g_strv_length((char **)only));
    g_autoptr(GHashTable) needed = g_hash_table_new(NULL, NULL);
    const Chooser chooser = {set, choice, only, used, needed};

    if (choice->source && !override_source(&chooser, error)) {
        return false;
    }
    for (guint i = 0; i < set->members->len; i++) {
        plan_member(&chooser, set->members->pdata[i]);
    }
    for (guint i = set->members->len; i-- > 0;) {
        Member *member = set->members->pdata[i];
        if (!member->fault && member->possible) {
            choose_cells(&chooser, member);
        }
    }
    for (guint i = 0; i < set->members->len; i++) {
        sort_out(&chooser, set->members->pdata[i]);
    }
    if (!check_lone(set, error) || (set->chosen->len == 0 && !refuse_empty(&chooser, error))) {
        return false;
    }
    for (guint i = 0; only[i]; i++) {
        if (!used[i]) {
            g_ptr_array_add(set->warnings, g_strdup_printf("--only '%s' matches no cell", only[i]));
        }
    }
    return true;
}

guint recipe_set_count_cells(const RecipeSet *set)
{
    guint count = 0;

    for (guint i = 0; i < set->chosen->len; i++) {
        count += ((const Member *)set->chosen->pdata[i])->plan->cells->len;
    }
    return count;
}

json_t *recipe_set_faults_to_json(const RecipeSet *set)
{
    json_t *faults = json_array();

    for (guint i = 0; i < set->faulty->len; i++) {
        const Member *member = set->faulty->pdata[i];
        json_array_append_new(faults,
                              json_pack("{so so so}", "recipe", json_from_text(member->name),
                                        "file", json_from_text(member->path), "message",
                                        json_from_text(member->fault->message)));
    }
    return faults;
}

Status recipe_set_status(const RecipeSet *set, Status status)
{
    return set->faulty->len > 0 && (status == STATUS_OK || status == STATUS_NO_GPU) ? STATUS_USAGE
                                                                                    : status;
}
