#include "doctor/advice.h"

#include "base/json.h"
#include "base/suggest.h"
#include "base/text.h"
#include "base/words.h"
#include "compat/pep440.h"
#include "doctor/fit.h"
#include "index/install_command.h"
#include "index/manifest.h"
#include "io/http.h"

bool advice_is_index(const char *operand)
{
    return !g_str_has_suffix(operand, ".whl") &&
           (strstr(operand, "://") || g_file_test(operand, G_FILE_TEST_IS_DIR) ||
            g_str_has_suffix(operand, MANIFEST_FILE) || g_str_has_suffix(operand, "index.html"));
}

/* Members are compared in turn, and less is better. */
typedef struct {
    int keys[7];
} Rank;

static bool rank_is_better(const Rank *a, const Rank *b)
{
    for (size_t i = 0; i < G_N_ELEMENTS(a->keys); i++) {
        if (a->keys[i] != b->keys[i]) {
            return a->keys[i] < b->keys[i];
        }
    }
    return false;
}

static bool needs_jit(const BuiltWheel *wheel, const Host *host)
{
    for (guint i = 0; i < host->gpus->len; i++) {
        const Gpu *gpu = host->gpus->pdata[i];
        if (needs_gpu_fit(wheel->needs, gpu->sm) == GPU_FIT_JIT) {
            return true;
        }
    }
    return false;
}

static bool is_other_cuda(const BuiltWheel *wheel, const Host *host)
{
    return host->torch_cuda && wheel->torch && version_compare(wheel->cuda, host->torch_cuda) != 0;
}

static GPtrArray *judge(const BuiltWheel *wheel, const Host *host)
{
    return fit_judge(wheel->file, wheel->needs, host);
}

/* Of wheels that do not fit, the nearest asks for the easiest change. Of those that do, the choice
 * is the front page's. */
static Rank rank_of(const Candidate *candidate, const Host *host)
{
    g_autoptr(GPtrArray) misfits = judge(candidate->wheel, host);
    const Misfit *hardest = misfits->len ? misfits->pdata[0] : NULL;

    return (Rank){{hardest != NULL, hardest ? -(int)hardest->kind : 0, (int)misfits->len,
                   is_other_cuda(candidate->wheel, host), (int)candidate->age,
                   needs_jit(candidate->wheel, host),
                   STATE_VERIFIED - (int)candidate->wheel->state}};
}

static const BuiltWheel *choose(const GArray *candidates, const Host *host)
{
    const BuiltWheel *chosen = NULL;
    Rank best = {0};

    for (guint i = 0; i < candidates->len; i++) {
        const Candidate *candidate = &g_array_index(candidates, Candidate, i);
        Rank rank = rank_of(candidate, host);
        if (!chosen || rank_is_better(&rank, &best)) {
            chosen = candidate->wheel;
            best = rank;
        }
    }
    return chosen;
}

static json_t *notes_for(const BuiltWheel *wheel, const Host *host)
{
    g_autofree char *state = built_wheel_describe_state(wheel);
    json_t *notes = json_pack("[o]", json_sprintf("This wheel is %s.", state));

    if (host->gpus->len == 0) {
        json_array_append_new(notes, json_string("No GPU was found, so its fit was not checked; "
                                                 "name yours with --gpu."));
    }
    if (needs_jit(wheel, host)) {
        json_array_append_new(notes, json_string("It has no native code for this GPU. The driver "
                                                 "compiles its PTX, so the first call is slow."));
    }
    if (is_other_cuda(wheel, host)) {
        json_array_append_new(notes, json_sprintf("It was built with CUDA %s and this torch with "
                                                  "%s; the index has no closer wheel.",
                                                  wheel->cuda, host->torch_cuda));
    }
    if (wheel->yanked) {
        json_array_append_new(notes, json_string("The installer will warn that it is yanked: a "
                                                 "later commit has wheels, but none that fits."));
    }
    return notes;
}

static int compare_versions(const void *a, const void *b)
{
    return version_compare(*(char *const *)a, *(char *const *)b);
}

/* What the project's wheels ask for, of those against which just this one thing speaks. */
static char *alternatives(const GArray *candidates, MisfitKind kind, const Host *host)
{
    g_autoptr(GPtrArray) values = g_ptr_array_new();

    for (guint i = 0; i < candidates->len; i++) {
        const BuiltWheel *wheel = g_array_index(candidates, Candidate, i).wheel;
        const char *value = kind == MISFIT_PYTHON  ? wheel->needs->python
                            : kind == MISFIT_TORCH ? wheel->needs->torch
                                                   : wheel->needs->cuda;
        if (!value || g_ptr_array_find_with_equal_func(values, value, g_str_equal, NULL)) {
            continue;
        }
        g_autoptr(GPtrArray) misfits = judge(wheel, host);
        if (misfits->len == 1 && ((const Misfit *)misfits->pdata[0])->kind == kind) {
            g_ptr_array_add(values, (char *)value);
        }
    }
    g_ptr_array_sort(values, compare_versions);
    g_ptr_array_add(values, NULL);
    return values->pdata[0] ? g_strjoinv(", ", (char **)values->pdata) : NULL;
}

/* The cure for one wheel would point to another wheel, which this index does not have. */
static json_t *cure_for(const Misfit *misfit, const GArray *candidates, const Host *host)
{
    static const char *const words[] = {
        [MISFIT_PYTHON] = "Python", [MISFIT_TORCH] = "torch", [MISFIT_CUDA] = "torch with CUDA"};
    const char *word = misfit->kind < G_N_ELEMENTS(words) ? words[misfit->kind] : NULL;
    g_autofree char *values = word ? alternatives(candidates, misfit->kind, host) : NULL;

    if (!values) {
        return json_from_line(misfit->cure);
    }
    g_autofree char *cure =
        g_strdup_printf("for the rest of this machine, the index serves %s %s", word, values);
    return json_from_line(cure);
}

static json_t *advise_on(const Choice *choice, const char *root_url, const Host *host)
{
    const BuiltWheel *wheel = choice->wheel;
    g_autoptr(GPtrArray) misfits = judge(wheel, host);
    json_t *advice = json_pack("{ss sb}", "project", wheel->project, "fits", misfits->len == 0);

    if (misfits->len) {
        const Misfit *misfit = misfits->pdata[0];
        json_object_update_new(advice, json_pack("{ss ss so so}", "nearest", wheel->file, "kind",
                                                 misfit_kind_name(misfit->kind), "cause",
                                                 json_from_line(misfit->cause), "cure",
                                                 cure_for(misfit, choice->candidates, host)));
        return advice;
    }
    g_autofree char *url = g_strconcat(root_url, wheel->channel, "/", NULL);
    g_autofree char *requirement = built_wheel_requirement(wheel);
    g_autofree char *index = install_command_word(url, host->os);
    g_autofree char *pin = install_command_word(requirement, host->os);
    json_object_update_new(
        advice, json_pack("{ss ss so so so so}", "wheel", wheel->file, "state",
                          state_name(wheel->state), "index_url", json_from_text(url), "pip",
                          json_sprintf("pip install --extra-index-url %s %s", index, pin), "uv",
                          json_sprintf("uv pip install --index %s %s", index, pin), "notes",
                          notes_for(wheel, host)));
    return advice;
}

/* People also paste the address that they gave pip, which is a channel's. */
static GPtrArray *fetch_site(char **root, const Job *job, GError **error)
{
    g_autoptr(GError) problem = NULL;
    g_autofree char *above = text_match("\\A(.*/)" CHANNEL_PATTERN "/\\z", *root);
    GPtrArray *wheels = manifest_fetch(*root, job, &problem);

    if (!wheels && above && (wheels = manifest_fetch(above, job, NULL))) {
        g_free(*root);
        *root = g_steal_pointer(&above);
    }
    if (!wheels) {
        g_propagate_error(error, g_steal_pointer(&problem));
    }
    return wheels;
}

static void choice_free(void *data)
{
    g_array_unref(((Choice *)data)->candidates);
    g_free(data);
}

static int compare_choices(const void *a, const void *b)
{
    return strcmp((*(Choice *const *)a)->wheel->project, (*(Choice *const *)b)->wheel->project);
}

/* Fills the advice's choices with their candidates, and returns them by project. */
static GHashTable *gather(Advice *advice)
{
    g_autoptr(GArray) candidates = manifest_candidates(advice->wheels);
    GHashTable *by_project = g_hash_table_new(g_str_hash, g_str_equal);

    for (guint i = 0; i < candidates->len; i++) {
        const Candidate *candidate = &g_array_index(candidates, Candidate, i);
        Choice *choice = g_hash_table_lookup(by_project, candidate->wheel->project);
        if (!choice) {
            choice = g_new(Choice, 1);
            *choice = (Choice){.wheel = candidate->wheel,
                               .candidates = g_array_new(FALSE, FALSE, sizeof(Candidate))};
            g_hash_table_insert(by_project, candidate->wheel->project, choice);
            g_ptr_array_add(advice->choices, choice);
        }
        g_array_append_val(choice->candidates, *candidate);
    }
    g_ptr_array_sort(advice->choices, compare_choices);
    return by_project;
}

static bool keep_versions(Choice *choice, const char *specifier, GError **error)
{
    g_autoptr(GArray) all = g_steal_pointer(&choice->candidates);
    g_autoptr(GPtrArray) versions = words_new();

    choice->candidates = g_array_new(FALSE, FALSE, sizeof(Candidate));
    for (guint i = 0; i < all->len; i++) {
        const Candidate *candidate = &g_array_index(all, Candidate, i);
        const char *whole = candidate->wheel->name->version;
        g_autofree char *version = g_strndup(whole, strcspn(whole, "+"));
        words_add_once(versions, version);
        if (specifier_accepts(specifier, whole)) {
            g_array_append_val(choice->candidates, *candidate);
        }
    }
    g_autofree char *listed = words_join(versions, ", ");
    return choice->candidates->len > 0 ||
           fail(error, STATUS_USAGE, "the index has no %s%s; it has %s", choice->wheel->project,
                specifier, listed);
}

static bool refuse_name(const Advice *advice, const char *project, GError **error)
{
    g_autoptr(GPtrArray) projects = words_new();

    for (guint i = 0; i < advice->choices->len; i++) {
        words_add(projects, ((Choice *)advice->choices->pdata[i])->wheel->project);
    }
    g_autofree char *hint = projects->len
                                ? suggest_hint(project, (const char *const *)words_vector(projects))
                                : g_strdup("it is empty");
    return fail(error, STATUS_USAGE, "the index has no package '%s'; %s", project, hint);
}

static bool ask_about(const Advice *advice, GHashTable *by_project, const char *name,
                      GError **error)
{
    g_autofree char *spelt = text_match("\\A([\\w.-]+) *(?:[<>=!~][\\w<>=!~.*+, -]+)?\\z", name);

    if (!spelt) {
        return fail(error, STATUS_USAGE, "'%s' is not like NAME or NAME==VERSION", name);
    }
    const char *specifier = name + strlen(spelt) + strspn(name + strlen(spelt), " ");
    g_autofree char *project = project_normalize(spelt, '-');
    Choice *choice = g_hash_table_lookup(by_project, project);
    if (!choice) {
        return refuse_name(advice, project, error);
    }
    choice->asked = true;
    return !*specifier || keep_versions(choice, specifier, error);
}

Advice *advice_new(const char *index, char *const *names, const Host *host, const Job *job,
                   GError **error)
{
    g_autoptr(Advice) advice = g_new(Advice, 1);

    *advice = (Advice){index_root(index), host, NULL, g_ptr_array_new_with_free_func(choice_free)};
    advice->wheels = fetch_site(&advice->root, job, error);
    if (!advice->wheels) {
        return NULL;
    }
    g_autoptr(GHashTable) by_project = gather(advice);
    for (char *const *name = names; *name; name++) {
        if (!ask_about(advice, by_project, *name, error)) {
            return NULL;
        }
    }
    for (guint i = 0; i < advice->choices->len; i++) {
        Choice *choice = advice->choices->pdata[i];
        choice->wheel = choose(choice->candidates, host);
        g_autoptr(GPtrArray) misfits = judge(choice->wheel, host);
        choice->fits = misfits->len == 0;
        choice->asked |= !*names;
    }
    return g_steal_pointer(&advice);
}

void advice_free(Advice *advice)
{
    g_free(advice->root);
    g_ptr_array_unref(advice->choices);
    g_clear_pointer(&advice->wheels, g_ptr_array_unref);
    g_free(advice);
}

bool advice_fits(const Advice *advice)
{
    bool fits = advice->choices->len > 0;

    for (guint i = 0; i < advice->choices->len; i++) {
        const Choice *choice = advice->choices->pdata[i];
        fits = fits && (choice->fits || !choice->asked);
    }
    return fits;
}

static char *root_address(const Advice *advice)
{
    return index_is_remote(advice->root) ? g_strdup(advice->root)
                                         : g_filename_to_uri(advice->root, NULL, NULL);
}

char *advice_wheel_url(const Advice *advice, const BuiltWheel *wheel)
{
    g_autofree char *address = root_address(advice);
    g_autofree char *root = install_command_address(address);
    g_autofree char *path = built_wheel_site_path(wheel);
    g_autofree char *link = g_uri_escape_string(path, "/", FALSE);

    return wheel->url ? g_strdup(wheel->url) : g_strconcat(root, link, NULL);
}

json_t *advice_to_json(const Advice *advice)
{
    g_autofree char *address =
        index_is_remote(advice->root) ? url_without_secrets(advice->root) : root_address(advice);
    g_autofree char *root_url = install_command_address(address);
    json_t *projects = json_array();

    for (guint i = 0; i < advice->choices->len; i++) {
        const Choice *choice = advice->choices->pdata[i];
        if (choice->asked) {
            json_array_append_new(projects, advise_on(choice, root_url, advice->host));
        }
    }
    return json_pack("{sb so}", "fits", advice_fits(advice), "projects", projects);
}

char *advice_describe(const Advice *advice, bool commands)
{
    g_autoptr(json_t) facts = advice_to_json(advice);
    const json_t *projects = json_object_get(facts, "projects");
    GString *text = g_string_new(json_array_size(projects) ? "" : "The index has no wheel.\n");
    size_t i;
    json_t *project;

    json_array_foreach (projects, i, project) {
        g_auto(GStrv) notes = json_to_strv(json_object_get(project, "notes"));
        g_autofree char *lines = g_strjoinv("\n", notes);
        g_string_append(text, i ? "\n" : "");
        if (json_flag(project, "fits") && !commands) {
            g_string_append_printf(text, "%s fits.\n%s\n", json_text(project, "wheel"), lines);
        } else if (json_flag(project, "fits")) {
            g_string_append_printf(text,
                                   "%s fits. Install it with one of:\n\n    %s\n    %s\n\n%s\n",
                                   json_text(project, "wheel"), json_text(project, "pip"),
                                   json_text(project, "uv"), lines);
        } else {
            g_string_append_printf(text, "No %s wheel fits. The nearest is %s, but %s; %s.\n",
                                   json_text(project, "project"), json_text(project, "nearest"),
                                   json_text(project, "cause"), json_text(project, "cure"));
        }
    }
    return g_string_free(text, FALSE);
}
