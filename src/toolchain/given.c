#include "toolchain/given.h"

#include "os/process.h"
#include "toolchain/inspect.h"
#include "toolchain/needs.h"
#include "toolchain/python.h"

/* "a, b>=2 (it has 1.0)"; empty when the environment meets them all. */
static char *list_missing(const Supply *supply, const Environment *environment,
                          char *const *requirements, GError **error)
{
    g_auto(GStrv) missing =
        environment_missing(environment, requirements, supply->cache, supply->job, error);

    return missing ? g_strjoinv(", ", missing) : NULL;
}

static bool has_ninja(const Environment *environment)
{
    g_autofree char *own = os_program_find("ninja", environment->scripts);
    g_autofree char *on_path = os_program_find("ninja", NULL);

    return own || on_path;
}

static GStrv build_requirements(const Environment *environment, const Recipe *recipe,
                                const Cell *cell, char *const *extra)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();

    g_strv_builder_addv(builder, (const char **)recipe->build.requirements);
    if (extra) {
        g_strv_builder_addv(builder, (const char **)extra);
    }
    /* Without it torch only warns, and compiles one file at a time. */
    if (cell->torch && !has_ninja(environment) &&
        !(extra && g_strv_contains((const char *const *)extra, "ninja"))) {
        g_strv_builder_add(builder, "ninja");
    }
    return g_strv_builder_end(builder);
}

static bool check_requirements(const Supply *supply, const Environment *environment,
                               char *const *to_build, char *const *to_verify, GError **error)
{
    g_autofree char *fatal = list_missing(supply, environment, to_build, error);

    if (!fatal) {
        return false;
    }
    if (*fatal) {
        return fail(error, STATUS_FAILED,
                    "%s lacks %s; install what it lacks, since --python changes nothing there",
                    environment->python, fatal);
    }
    g_autofree char *later = list_missing(supply, environment, to_verify, error);
    if (later && *later) {
        job_say(supply->job, "%s lacks %s, which the GPU checks need", environment->python, later);
    }
    return later != NULL;
}

Environment *given_accept(const Supply *supply, const char *python, const Recipe *recipe,
                          const Cell *cell, char *const *extra, GError **error)
{
    g_autoptr(Environment) environment =
        environment_inspect(python, supply->cache, supply->job, error);

    if (!environment) {
        return NULL;
    }
    if (!needs_match(cell, environment, error)) {
        g_prefix_error(error, "%s ", python);
        return NULL;
    }
    g_autofree char *lack = python_lack(environment->include, environment->import_library);
    if (lack) {
        g_autofree char *name = g_path_get_basename(lack);
        g_autofree char *folder = g_path_get_dirname(lack);
        error_set(error, STATUS_FAILED, "%s has no %s in %s; install its development package",
                  python, name, folder);
        return NULL;
    }
    g_auto(GStrv) to_build = build_requirements(environment, recipe, cell, extra);
    return check_requirements(supply, environment, to_build, recipe->verify.requirements, error)
               ? g_steal_pointer(&environment)
               : NULL;
}
