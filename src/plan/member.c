#include "plan/member.h"

#include "base/text.h"
#include "plan/stable_abi.h"
#include "yaml/node.h"

/* So that `needs` and --only still find a recipe with a mistake in it. */
static char *name_of_faulty(const char *path)
{
    g_autoptr(Document) document =
        g_file_test(path, G_FILE_TEST_IS_REGULAR) ? document_load(path, NULL) : NULL;
    const Node *node = document ? node_get(document->root, "name") : NULL;
    g_autofree char *file = g_filename_display_basename(path);

    if (node && node->kind == NODE_TEXT) {
        return text_one_line(node->text);
    }
    return text_match("\\A(.+)\\.ya?ml\\z", file) ?: g_steal_pointer(&file);
}

Member *member_load(const char *path, bool among_many)
{
    Member *member = g_new(Member, 1);

    *member = (Member){.path = g_strdup(path),
                       .among_many = among_many,
                       .needs = g_ptr_array_new(),
                       .group = member,
                       .by_env = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                                       (GDestroyNotify)g_ptr_array_unref)};
    member->recipe = recipe_load(path, &member->fault);
    member->name = member->recipe ? g_strdup(member->recipe->name) : name_of_faulty(path);
    return member;
}

void member_free(Member *member)
{
    g_hash_table_unref(member->by_env);
    if (member->matrix != member->possible) {
        g_clear_pointer(&member->matrix, plan_free);
    }
    g_clear_pointer(&member->plan, plan_free);
    g_clear_pointer(&member->possible, plan_free);
    g_ptr_array_unref(member->needs);
    g_clear_error(&member->fault);
    g_clear_pointer(&member->recipe, recipe_free);
    g_free(member->name);
    g_free(member->path);
    g_free(member);
}

static char *env_of(const Cell *cell)
{
    return g_strjoin(" ", cell->python.name, cell->cuda, cell->os.name, NULL);
}

static void index_cells(Member *member)
{
    for (guint i = 0; i < member->possible->cells->len; i++) {
        Cell *cell = member->possible->cells->pdata[i];
        g_autofree char *env = env_of(cell);
        GPtrArray *cells = g_hash_table_lookup(member->by_env, env);
        if (!cells) {
            cells = g_ptr_array_new();
            g_hash_table_insert(member->by_env, g_steal_pointer(&env), cells);
        }
        g_ptr_array_add(cells, cell);
    }
}

static bool runs_on_all(const Targets *targets, const Targets *gpus)
{
    for (guint i = 0; i < gpus->len; i++) {
        if (targets_fit(targets, targets_at(gpus, i).sm) == GPU_FIT_NONE) {
            return false;
        }
    }
    return true;
}

/* The very same cell, or else the first that has its torch or none, and code for its GPUs. */
static const Cell *find_match(const Member *needed, const Cell *cell)
{
    g_autofree char *env = env_of(cell);
    const GPtrArray *cells = g_hash_table_lookup(needed->by_env, env);
    const Cell *found = NULL;

    for (guint i = 0; cells && i < cells->len; i++) {
        const Cell *other = cells->pdata[i];
        if (g_str_equal(other->id, cell->id)) {
            return other;
        }
        if (!found && (!other->torch || g_strcmp0(other->torch, cell->torch) == 0) &&
            runs_on_all(other->targets, cell->targets)) {
            found = other;
        }
    }
    return found;
}

static char *lack_of_sibling(const Cell *cell, const void *data)
{
    const Member *member = data;
    /* Beside an existing environment, nothing is planned for the builder's torch. */
    bool shares = member->matrix == member->possible && cell_builder(cell) != cell;
    g_autofree char *of_builder = shares ? lack_of_sibling(cell->builder, member) : NULL;

    if (of_builder) {
        return g_strdup_printf("its wheel is built in %s, and %s", cell->builder->id, of_builder);
    }
    for (guint i = 0; i < member->needs->len; i++) {
        const Member *needed = member->needs->pdata[i];
        if (!find_match(needed, cell)) {
            return g_strdup_printf("it needs %s, which has no cell for this OS, Python, torch and "
                                   "CUDA with code for these GPUs",
                                   needed->name);
        }
    }
    return NULL;
}

bool member_plan(Member *member, const PlanInstalled *installed, GError **error)
{
    member->possible = plan_make(member->recipe, installed, error);
    if (!member->possible) {
        return false;
    }
    member->matrix = installed ? NULL : member->possible;
    /* An environment does not change which torch a wheel is built against. */
    if (installed && member->recipe->build.stable_abi) {
        member->matrix = plan_make(member->recipe, NULL, NULL);
    }
    if (installed && member->matrix) {
        stable_abi_link(member->recipe, member->possible->cells, member->matrix->cells);
    }
    plan_drop(member->possible, lack_of_sibling, member);
    index_cells(member);
    return plan_check_left(member->possible, member->recipe, installed, error);
}

const Plan *member_matrix(Member *member)
{
    if (!member->matrix) {
        /* An existing environment may allow cells where the compatibility data allows none. */
        member->matrix = plan_make(member->recipe, NULL, NULL) ?: member->possible;
    }
    return member->matrix;
}

char *member_cell_name(const Member *member, const Cell *cell)
{
    return member->among_many ? g_strconcat(member->name, "/", cell->id, NULL) : g_strdup(cell->id);
}

json_t *member_mark(const Member *member, json_t *cell)
{
    if (member->among_many) {
        json_object_set_new(cell, "recipe", json_string(member->name));
    }
    return cell;
}

static void add_siblings(GArray *siblings, GHashTable *seen, const Member *member, const Cell *cell)
{
    for (guint i = 0; i < member->needs->len; i++) {
        if (g_hash_table_add(seen, member->needs->pdata[i])) {
            Sibling sibling = {member->needs->pdata[i], find_match(member->needs->pdata[i], cell)};
            g_array_append_val(siblings, sibling);
            add_siblings(siblings, seen, sibling.member, sibling.cell);
        }
    }
}

GArray *member_siblings(const Member *member, const Cell *cell)
{
    GArray *siblings = g_array_new(FALSE, FALSE, sizeof(Sibling));
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);

    add_siblings(siblings, seen, member, cell);
    return siblings;
}
