#include "compile/overlay.h"

#include "base/files.h"
#include "base/words.h"
#include "compile/protocol.h"
#include "compile/roots.h"
#include "os/fs.h"
#include "os/process.h"

static const char *const shimmed[] = {"nvcc", "gcc", "g++", "cc", "c++", NULL};

static bool link_entries(const char *from, const char *to, const char *const *except,
                         GError **error)
{
    g_auto(GStrv) names = folder_list(from);
    bool ok = folder_make(to, error);

    for (char **name = names; ok && *name; name++) {
        g_autofree char *target = g_build_filename(from, *name, NULL);
        g_autofree char *link = g_build_filename(to, *name, NULL);
        ok = g_strv_contains(except, *name) || os_link(target, link, error);
    }
    return ok;
}

static bool link_toolkit(const char *home, const char *overlay, const char *shim, GError **error)
{
    g_autofree char *real_programs = g_build_filename(home, "bin", NULL);
    g_autofree char *programs = g_build_filename(overlay, "bin", NULL);
    bool ok = link_entries(home, overlay, ARGV("bin"), error) &&
              link_entries(real_programs, programs, shimmed, error);

    for (const char *const *name = shimmed; ok && *name; name++) {
        g_autofree char *link = g_build_filename(programs, *name, NULL);
        ok = os_link(shim, link, error);
    }
    return ok;
}

static GPtrArray *host_flags(const Compilers *compilers)
{
    GPtrArray *flags = words_new();

    /* gcc would put a system header's real path in place of its stable one. */
    if (g_str_has_prefix(compilers->host_version, "gcc")) {
        words_add(flags, "-fno-canonical-system-headers");
    }
    if (compilers->host_home) {
        g_ptr_array_add(flags, g_strdup_printf("-ffile-prefix-map=%s=host", compilers->host_home));
    }
    return flags;
}

static void set_text(json_t *object, const char *key, const char *text)
{
    json_object_set_new(object, key, json_from_text(text));
}

static void set_path(json_t *object, const char *key, char *path)
{
    set_text(object, key, path);
    g_free(path);
}

/* shim/setup.h reads this. */
static json_t *describe(const Site *site, const Connection *connection)
{
    const Compilers *compilers = site->compilers;
    g_autoptr(GPtrArray) flags = host_flags(compilers);
    g_autofree char *project = site_project(site);
    json_t *roots = site_roots(site);
    json_t *setup = json_pack("{si si si so so so so so}", "cell", connection->client, "shard",
                              site->shard, "shards", site->shards, "roots", roots, "arch",
                              json_from_strv(site->cell->arch), "only_for", site_only_for(site),
                              "host_flags", json_from_strv(words_vector(flags)), "link_flags",
                              json_from_strv(compilers->link_flags));

    set_text(setup, "address", connection->address);
    set_text(setup, "project", site->recipe->name);
    set_text(setup, "cache", site->cache);
    set_text(setup, "store", site->store);
    set_path(setup, "scratch", site_path(site, "rooms"));
    set_path(setup, "inputs", site_path(site, "inputs"));
    set_path(setup, "folder", roots_stable(roots, project));
    set_text(setup, "nvcc", compilers->nvcc);
    set_text(setup, "cc", compilers->cc);
    set_text(setup, "cxx", compilers->cxx);
    set_text(setup, "cuda_tools", site->identity.cuda.hex);
    set_text(setup, "host_tools", site->identity.host.hex);
    set_text(setup, "torch",
             site->environment->torch_version ? site->environment->torch_version : "");
    return setup;
}

static void set(GStrv *variables, const char *name, const char *value)
{
    *variables = g_environ_setenv(*variables, name, value, TRUE);
}

static void set_in(GStrv *variables, const char *name, const char *folder, const char *file)
{
    g_autofree char *path = g_build_filename(folder, file, NULL);

    set(variables, name, path);
}

static void lead_to_overlay(GStrv *variables, const Site *site, const char *path, int jobs)
{
    g_autofree char *overlay = site_path(site, "cuda");
    g_autofree char *programs = g_build_filename(overlay, "bin", NULL);
    g_autofree char *search =
        g_strjoin(G_SEARCHPATH_SEPARATOR_S, programs, site->environment->scripts, path, NULL);
    g_autofree char *count = g_strdup_printf("%d", jobs);

    set(variables, "PATH", search);
    set(variables, "CUDA_HOME", overlay);
    set(variables, "CUDA_PATH", overlay);
    set_in(variables, "CUDACXX", programs, "nvcc");
    set_in(variables, "CC", programs, "gcc");
    set_in(variables, "CXX", programs, "g++");
    set(variables, "MAX_JOBS", count);
    set(variables, "CMAKE_BUILD_PARALLEL_LEVEL", count);
    set(variables, "TORCH_NO_COMPILER_WRAPPER", "1");
    set(variables, "PYTHONUNBUFFERED", "1");
    set(variables, "PYTHONDONTWRITEBYTECODE", "1");
    set_in(variables, "HOME", site->folder, "tmp");
    set_in(variables, "TMPDIR", site->folder, "tmp");
    set_in(variables, SHIM_SETUP_VARIABLE, site->folder, "shim.json");
    /* A cache inside some repository must not lend the source that repository's history. */
    set(variables, "GIT_CEILING_DIRECTORIES", site->folder);
}

GStrv overlay_make(const Site *site, const Connection *connection, GError **error)
{
    g_autofree char *shim = os_program_beside("wheelmatrix-shim");
    g_autofree char *overlay = site_path(site, "cuda");
    g_autofree char *temporary = site_path(site, "tmp");
    g_auto(GStrv) variables = site_variables(site->recipe, site->cell, site->commit);
    g_autofree char *path = g_strdup(g_environ_getenv(variables, "PATH"));
    g_autoptr(json_t) setup = describe(site, connection);

    if (!shim) {
        error_set(error, STATUS_FAILED, "wheelmatrix-shim must be installed beside wheelmatrix");
        return NULL;
    }
    set_text(setup, "shim", shim);
    set_text(setup, "path", path ? path : "/usr/bin:/bin");
    lead_to_overlay(&variables, site, json_text(setup, "path"), connection->jobs);
    bool ok = link_toolkit(site->compilers->home, overlay, shim, error) &&
              folder_make(temporary, error) &&
              json_write(g_environ_getenv(variables, SHIM_SETUP_VARIABLE), setup, error);
    return ok ? g_steal_pointer(&variables) : NULL;
}
