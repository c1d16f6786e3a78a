/* Makes, reuses and drops the cells' Python environments. */

#include "base/files.h"
#include "base/http.h"
#include "base/text.h"
#include "os/fs.h"
#include "toolchain/given.h"
#include "toolchain/inspect.h"
#include "toolchain/needs.h"
#include "toolchain/python.h"
#include "toolchain/uv.h"

typedef struct {
    const Needs *needs;
    const Cell *cell;
} Order;

/* Whether a ready environment beside this one has the text in its name. */
static bool has_neighbour(const char *folder, const char *text)
{
    g_autofree char *parent = g_path_get_dirname(folder);
    g_auto(GStrv) names = folder_list(parent);

    for (char **name = names; *name; name++) {
        g_autofree char *path = g_build_filename(parent, *name, NULL);
        if (strstr(*name, text) && supply_is_ready(path)) {
            return true;
        }
    }
    return false;
}

static gint64 disk_needed(const Supply *supply, const Needs *needs, const char *folder)
{
    if (!needs->torch) {
        return downloads_disk(supply->downloads, "environment");
    }
    return downloads_disk(supply->downloads,
                          has_neighbour(folder, needs->family) ? "torch-again" : "torch");
}

/* torch goes first and alone, since its index also holds old copies of other packages. */
static bool install(const Supply *supply, const Needs *needs, UvTarget target, GError **error)
{
    UvTarget for_torch = target;

    for_torch.index = needs->torch_index;
    return (!needs->torch_index || uv_install(supply, &for_torch, ARGV(needs->torch), error)) &&
           uv_install(supply, &target, (const char *const *)needs->requirements, error);
}

static bool install_packages(const Supply *supply, const Needs *needs, const char *folder,
                             const char *base, GError **error)
{
    g_autofree char *python = python_in(folder);
    g_autofree char *pip_index = uv_index_from_pip(base);
    g_autofree char *list = g_strjoinv(", ", needs->requirements);
    g_autofree char *what = g_strdup_printf("a Python %s environment with %s", needs->python, list);
    UvTarget target = {.python = python, .pip_index = pip_index};
    g_autoptr(GError) refusal = NULL;
    g_autoptr(GError) lack = NULL;

    if (supply_may_fetch(supply, what, disk_needed(supply, needs, folder), &refusal)) {
        job_say(supply->job, "installing %s", what);
        return install(supply, needs, target, error);
    }
    /* What uv's cache holds needs no network, and hardly any disk. */
    Supply cached = *supply;
    cached.offline = true;
    if (install(&cached, needs, target, &lack)) {
        return true;
    }
    return job_continues(supply->job, error) &&
           fail(error, STATUS_FAILED, "%s%s%s", refusal->message, supply->offline ? "\n" : "",
                supply->offline ? lack->message : "");
}

static bool check_installed(const Supply *supply, const Order *order, const char *python,
                            GError **error)
{
    g_autoptr(Environment) made =
        environment_inspect_own(python, supply->cache, supply->job, error);
    g_autoptr(GError) mismatch = NULL;
    const char *index = order->needs->torch_index;
    g_autofree char *shown = index ? url_without_secrets(index) : g_strdup("the default index");

    return made && (needs_match(order->cell, made, &mismatch) ||
                    fail(error, STATUS_FAILED,
                         "the environment made from %s %s; set build.torch-index to an index "
                         "that serves this variant",
                         shown, mismatch->message));
}

static bool make_environment(const Supply *supply, const char *folder, const void *data,
                             GError **error)
{
    const Order *order = data;

    if (!needs_fit_path(order->cell, folder, error)) {
        return false;
    }
    g_autofree char *base = python_provide(supply, order->needs->python, error);
    g_autofree char *python = python_in(folder);

    return base &&
           uv_run(supply, ARGV("venv", "--no-project", "--python", base, folder), NULL, error) &&
           install_packages(supply, order->needs, folder, base, error) &&
           check_installed(supply, order, python, error);
}

static Environment *provide_own(const Supply *supply, const Order *order, GError **error)
{
    g_autofree char *parent = g_build_filename(supply->cache, "environments", NULL);
    g_autofree char *lock_path = g_strconcat(parent, "/", order->needs->name, ".lock", NULL);
    /* Waits only while another run is dropping the environment. */
    g_autoptr(OsLock) lock = job_lock_shared(supply->job, lock_path, error);

    if (!lock) {
        return NULL;
    }
    g_autofree char *real_parent = os_real_path(parent);
    g_autofree char *folder = g_build_filename(real_parent, order->needs->name, NULL);
    g_autofree char *python = python_in(folder);
    if (supply_is_ready(folder) && file_size(python) < 0) {
        job_log(supply->job, "making %s again: its Python was uninstalled", folder);
        supply_remove(folder);
    }
    if (!supply_folder(supply, folder, make_environment, order, error)) {
        return NULL;
    }
    g_autoptr(Environment) environment =
        environment_inspect_own(python, supply->cache, supply->job, error);
    if (!environment) {
        return NULL;
    }
    if (!needs_match(order->cell, environment, error)) {
        g_prefix_error(error, "remove %s to have it made again: it now ", folder);
        return NULL;
    }
    environment->lock = g_steal_pointer(&lock);
    return g_steal_pointer(&environment);
}

Environment *environment_provide(const ToolchainOptions *options, const Recipe *recipe,
                                 const Cell *cell, char *const *extra, const Job *job,
                                 GError **error)
{
    g_autoptr(Supply) supply = supply_new(options, job, error);

    if (!supply) {
        return NULL;
    }
    if (options->python) {
        return given_accept(supply, options->python, recipe, cell, extra, error);
    }
    g_autoptr(Needs) needs = needs_new(recipe, cell, extra, supply->downloads);
    return provide_own(supply, &(Order){needs, cell}, error);
}

/* An environment's files are hard links into uv's cache, which keeps the space until it lets go.
 * NVIDIA's libraries stay while an environment for another Python links to them. */
static void release_from_uv(const Environment *dropped, const Job *job)
{
    g_autofree char *parent = g_path_get_dirname(dropped->prefix);
    /* NULL on Windows too, where torch holds NVIDIA's libraries itself. */
    g_autofree char *family = text_match("-(torch[^-/]+-cu\\d+)-\\w+$", dropped->prefix);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_autoptr(Supply) supply = supply_new(&(ToolchainOptions){.cache = parent}, job, NULL);
    g_autoptr(GError) error = NULL;

    if (!dropped->torch_version || !supply) {
        return;
    }
    bool shared = family && has_neighbour(dropped->prefix, family);
    g_strv_builder_add_many(builder, "cache", "clean", "torch", "triton", NULL);
    for (char **package = dropped->packages; !shared && *package; package++) {
        g_autofree char *name = text_match("^(nvidia-[^=]+)", *package);
        if (name) {
            g_strv_builder_add(builder, name);
        }
    }
    g_auto(GStrv) arguments = g_strv_builder_end(builder);
    if (!uv_run(supply, (const char *const *)arguments, NULL, &error)) {
        job_log(job, "uv's cache keeps its copy of torch: %s", error->message);
    }
}

void environment_drop(Environment *environment, const Job *job)
{
    g_autoptr(Environment) dropped = environment;
    g_autofree char *path = g_strconcat(dropped->prefix, ".lock", NULL);
    g_autoptr(OsLock) alone = NULL;

    /* Only our own environments have a lock. */
    if (!dropped->lock) {
        return;
    }
    g_clear_pointer(&dropped->lock, os_lock_free);
    if (os_lock_try(path, OS_LOCK_EXCLUSIVE, &alone, NULL) && alone) {
        job_log(job, "dropping %s", dropped->prefix);
        supply_remove(dropped->prefix);
        release_from_uv(dropped, job);
    }
}
