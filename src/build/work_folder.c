#include "build/work_folder.h"

#include "base/path.h"
#include "base/text.h"
#include "build/path_limit.h"
#include "compile/cell_build.h"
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

/* A ":" splits PATH and ends a target for make and ninja. The others mean something to those or to
 * the shell, even between the quotes that nvcc and torch put around a path. NULL if it has none. */
static char *awkward_character(const char *folder)
{
    g_autofree char *real = os_real_path(folder);
    const char *found = os_is_windows() ? NULL : strpbrk(real ? real : folder, ":$`\"\\;,|#\n");

    return found ? g_strndup(found, 1) : NULL;
}

static Workspace *open_elsewhere(const char *folder, const char *character, const Job *job,
                                 GError **error)
{
    g_autofree char *name = g_strcanon(g_strconcat("wheelmatrix-", g_get_user_name(), NULL),
                                       G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "-", '_');
    g_autofree char *other = g_build_filename(g_get_tmp_dir(), name, NULL);
    g_autofree char *again = awkward_character(g_get_tmp_dir());

    if (again) {
        error_set(error, STATUS_USAGE,
                  "build tools cannot work below %s, for the '%s' in its path; choose a --work-dir "
                  "without one",
                  folder, character);
        return NULL;
    }
    job_say(job, "compiling in %s, since build tools cannot handle the '%s' in %s", other,
            character, folder);
    return os_private_folder(other, error) ? workspace_new(other, error) : NULL;
}

Workspace *work_folder_open(const char *flag, const char *cache, const Job *job, GError **error)
{
    g_autofree char *folder = chosen_folder(flag) ?: usual_folder(cache);

    if (!folder_make(folder, error)) {
        return NULL;
    }
    g_autofree char *character = awkward_character(folder);
    return character ? open_elsewhere(folder, character, job, error) : workspace_new(folder, error);
}

bool work_folder_check(const BuildOptions *options, const SourceSpec *source, GError **error)
{
    g_autofree char *chosen = chosen_folder(options->work);

    return !chosen || source->kind != SOURCE_PATH || !path_below(chosen, source->location) ||
           fail(error, STATUS_USAGE,
                "the work folder %s would become part of the source; choose one outside %s", chosen,
                source->location);
}

Scratch *work_folder_for_attempt(Machine *machine, GError **error)
{
    g_autoptr(Scratch) folder = g_strdup_printf("%s/%d", workspace_path(machine->workspace),
                                                g_atomic_int_add(&machine->attempts, 1));

    return folder_make(folder, error) ? g_steal_pointer(&folder) : NULL;
}

static const char *longest_python(const Run *run)
{
    const char *longest = NULL;

    for (guint i = 0; i < run->cells->len; i++) {
        const CellRun *work = run->cells->pdata[i];
        if (cell_run_state(work) == CELL_WAITING &&
            (!longest || strlen(work->cell->python.name) > strlen(longest))) {
            longest = work->cell->python.name;
        }
    }
    return longest;
}

void work_folder_check_depth(const Run *run)
{
    const char *python = os_is_windows() ? longest_python(run) : NULL;
    const char *subdirectory = run->recipe->source.subdirectory;
    g_autofree char *tree = g_build_filename(run->source->snapshot, subdirectory, NULL);
    g_autofree char *source = python ? path_limit_deepest_source(tree) : NULL;

    if (!source) {
        return;
    }
    const char *own = workspace_path(run->machine->workspace);
    g_autofree char *work = g_path_get_dirname(own);
    g_autofree char *last = g_strdup_printf("%s/%u", own, run->cells->len - 1);
    g_autofree char *project =
        cell_build_project(&(CellBuild){.recipe = run->recipe, .folder = last});
    g_autofree char *warning = path_limit_warning(work, project, source, python);
    if (warning) {
        job_say(&run->machine->job, "%s", warning);
    }
}

const char *work_folder_full_disk(const Machine *machine)
{
    const char *folders[] = {machine->options->toolchain.cache, machine->options->out,
                             workspace_path(machine->workspace), g_get_tmp_dir()};

    for (size_t i = 0; i < G_N_ELEMENTS(folders); i++) {
        if (os_free_disk(folders[i]) < MIB) {
            return folders[i];
        }
    }
    return NULL;
}
