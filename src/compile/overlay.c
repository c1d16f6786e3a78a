#include "compile/overlay.h"

#include "io/files.h"
#include "os/fs.h"
#include "os/process.h"
#include "os/traits.h"
#include "protocol/messages.h"

bool overlay_is_for_msvc(const Compilers *compilers)
{
    return g_str_has_prefix(compilers->host_version, "msvc");
}

typedef bool Place(const char *from, const char *to, GError **error);

static bool place_entries(const char *from, const char *to, const char *pattern, Place *place,
                          GError **error)
{
    g_auto(GStrv) names = folder_list(from);

    for (char **name = names; *name; name++) {
        g_autofree char *target = g_build_filename(from, *name, NULL);
        g_autofree char *link = g_build_filename(to, *name, NULL);
        if (g_pattern_match_simple(pattern, *name) && !g_file_test(link, G_FILE_TEST_EXISTS) &&
            !place(target, link, error)) {
            return false;
        }
    }
    return true;
}

static bool link_shims(const Compilers *compilers, const char *shim, const char *folder,
                       GError **error)
{
    const char *const *names = overlay_is_for_msvc(compilers)
                                   ? ARGV("nvcc", "cl")
                                   : ARGV("nvcc", "gcc", "g++", "cc", "c++");

    for (; *names; names++) {
        g_autofree char *link = g_strconcat(folder, "/", *names, os_program_suffix(), NULL);
        if (!os_link(shim, link, error)) {
            return false;
        }
    }
    return true;
}

/* NULL unless their own path would split PATH. */
static const char *scripts_below_link(const Environment *environment)
{
    return !os_is_windows() && strchr(environment->scripts, G_SEARCHPATH_SEPARATOR)
               ? path_below(environment->scripts, environment->prefix)
               : NULL;
}

char *overlay_scripts(const CellBuild *build)
{
    const char *below = scripts_below_link(build->environment);

    return below ? g_build_filename(build->folder, "env", below, NULL)
                 : g_strdup(build->environment->scripts);
}

char *overlay_stubs(const CellBuild *build)
{
    for (const char *const *folder = ARGV("lib64/stubs", "lib/stubs"); *folder; folder++) {
        g_autofree char *stub =
            g_build_filename(build->compilers->home, *folder, "libcuda.so", NULL);
        if (path_is_file(stub)) {
            return g_build_filename(build->folder, "cuda", *folder, NULL);
        }
    }
    return NULL;
}

char *overlay_driver(const CellBuild *build)
{
    g_autofree char *stubs = overlay_stubs(build);
    /* The second is the driver's device under WSL. */
    bool has_driver = file_size("/proc/driver/nvidia") >= 0 || file_size("/dev/dxg") >= 0;

    return stubs && !has_driver ? cell_build_path(build, "tmp/driver") : NULL;
}

static bool link_driver(const CellBuild *build, GError **error)
{
    g_autofree char *folder = overlay_driver(build);

    if (!folder) {
        return true;
    }
    g_autofree char *stubs = overlay_stubs(build);
    g_autofree char *stub = g_build_filename(stubs, "libcuda.so", NULL);
    g_autofree char *link = g_build_filename(folder, "libcuda.so.1", NULL);
    return folder_make(folder, error) && os_link(stub, link, error);
}

bool overlay_make(const CellBuild *build, GError **error)
{
    const Compilers *compilers = build->compilers;
    g_autofree char *shim = os_program_beside(SHIM_PROGRAM);
    g_autofree char *overlay = cell_build_path(build, "cuda");
    g_autofree char *programs = cell_build_path(build, "cuda/bin");

    if (!shim) {
        return fail(error, STATUS_FAILED, SHIM_PROGRAM " must be installed beside wheelmatrix");
    }
    g_autofree char *environment = cell_build_path(build, "env");
    if (scripts_below_link(build->environment) &&
        !os_link(build->environment->prefix, environment, error)) {
        return false;
    }
    /* On Windows a link may be a copy: the shim needs its DLLs there, and the toolkit's own would
     * take gigabytes. They are copied, since a hard link to one that we have loaded cannot be
     * removed. */
    g_autofree char *neighbours =
        os_is_windows() ? g_path_get_dirname(shim) : g_build_filename(compilers->home, "bin", NULL);
    return folder_make(programs, error) && link_shims(compilers, shim, programs, error) &&
           (os_is_windows() ? place_entries(neighbours, programs, "*.dll", file_copy, error)
                            : place_entries(neighbours, programs, "*", os_link, error)) &&
           place_entries(compilers->home, overlay, "*", os_link, error) &&
           link_driver(build, error);
}
