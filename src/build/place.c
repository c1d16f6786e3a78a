#include "build/place.h"

#include "base/path.h"
#include "base/text.h"
#include "build/path_limit.h"
#include "os/traits.h"

/* Windows keeps caches in a deep folder, and a short one at the top of a drive is open to every
 * user of the machine. */
static char *usual_folder(const char *cache)
{
    return os_is_windows() ? path_absolute(".wm", g_get_home_dir())
                           : g_build_filename(cache, "work", NULL);
}

static char *chosen_folder(const char *flag)
{
    const char *chosen = flag ? flag : g_getenv("WHEELMATRIX_WORK");

    return chosen && *chosen ? path_absolute(chosen, NULL) : NULL;
}

Workspace *place_choose(const Run *run, GError **error)
{
    const SourceSpec *source = &run->recipe->source;
    g_autofree char *chosen = chosen_folder(run->options->work);
    g_autofree char *usual = usual_folder(run->options->toolchain.cache);

    if (chosen && source->kind == SOURCE_PATH && path_below(chosen, source->location)) {
        error_set(error, STATUS_USAGE,
                  "the work folder %s would become part of the source; choose one outside %s",
                  chosen, source->location);
        return NULL;
    }
    return workspace_new(chosen ? chosen : usual, error);
}

Scratch *place_for_attempt(Run *run, GError **error)
{
    g_autoptr(Scratch) folder = g_strdup_printf("%s/%d", workspace_path(run->workspace),
                                                g_atomic_int_add(&run->attempts, 1));

    return folder_make(folder, error) ? g_steal_pointer(&folder) : NULL;
}

static const char *longest_python(const Run *run)
{
    const char *longest = NULL;

    for (guint i = 0; i < run->works->len; i++) {
        const Work *work = run->works->pdata[i];
        if (work_state(work) == STATE_WAITING &&
            (!longest || strlen(work->cell->python) > strlen(longest))) {
            longest = work->cell->python;
        }
    }
    return longest;
}

void place_check_depth(const Run *run)
{
    const char *python = os_is_windows() ? longest_python(run) : NULL;
    const char *subdirectory = run->recipe->source.subdirectory;
    g_autofree char *tree = g_build_filename(run->source->snapshot, subdirectory, NULL);
    g_autofree char *source = python ? path_limit_deepest_source(tree) : NULL;

    if (!source) {
        return;
    }
    const char *own = workspace_path(run->workspace);
    g_autofree char *work = g_path_get_dirname(own);
    g_autofree char *last = g_strdup_printf("%s/%u", own, run->works->len - 1);
    g_autofree char *project = site_project(&(Site){.recipe = run->recipe, .folder = last});
    g_autofree char *warning = path_limit_warning(work, project, source, python);
    if (warning) {
        job_say(&run->job, "%s", warning);
    }
}

const char *place_without_room(const Run *run)
{
    const char *folders[] = {run->options->toolchain.cache, run->options->out,
                             workspace_path(run->workspace), g_get_tmp_dir()};

    for (size_t i = 0; i < G_N_ELEMENTS(folders); i++) {
        if (os_free_disk(folders[i]) < MIB) {
            return folders[i];
        }
    }
    return NULL;
}
