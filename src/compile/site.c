#include "compile/site.h"

#include "base/path.h"
#include "compile/roots.h"

char *site_path(const Site *site, const char *part)
{
    return g_build_filename(site->folder, part, NULL);
}

char *site_project(const Site *site)
{
    return g_build_filename(site->folder, "source", site->recipe->source.subdirectory, NULL);
}

/* Visual Studio's headers lie in several folders. */
static void add_host_headers(json_t *roots, const Compilers *compilers)
{
    const char *include = g_environ_getenv(compilers->variables, "INCLUDE");
    g_auto(GStrv) folders = g_strsplit(include ? include : "", ";", -1);

    for (int i = 0; folders[i]; i++) {
        g_autofree char *name = g_strdup_printf("host%d", i);
        roots_add(roots, name, *folders[i] ? path_forward(folders[i]) : NULL);
    }
}

json_t *site_roots(const Site *site)
{
    const Environment *environment = site->environment;
    g_autofree char *source = site_path(site, "source");
    g_autofree char *temporary = site_path(site, "tmp");
    g_autofree char *overlay = site_path(site, "cuda");
    g_autofree char *programs = g_path_get_dirname(site->compilers->nvcc);
    g_autofree char *toolkit = g_path_get_dirname(programs);
    json_t *roots = json_array();

    roots_add(roots, "source", source);
    roots_add(roots, "tmp", temporary);
    roots_add(roots, "torch", environment->torch_folder);
    roots_add(roots, "site", environment->site);
    roots_add(roots, "python", environment->include);
    roots_add(roots, "env", environment->prefix);
    roots_add(roots, "base", environment->base_prefix);
    roots_add(roots, "toolkit", toolkit);
    if (roots_add(roots, "cuda", site->compilers->home)) {
        roots_add(roots, "cuda", overlay);
    }
    roots_add(roots, "host", site->compilers->host_home);
    add_host_headers(roots, site->compilers);
    return roots;
}

static bool same_target(const char *a, const char *b)
{
    size_t length = strcspn(a, "+");

    return length == strcspn(b, "+") && strncmp(a, b, length) == 0;
}

/* A file with none of the cell's targets is still linked, so it keeps those of its rule. */
static json_t *rule_targets(const OnlyFor *rule, const Cell *cell)
{
    g_autoptr(json_t) common = json_array();

    for (char **target = cell->arch; *target; target++) {
        for (char **allowed = rule->arch; *allowed; allowed++) {
            if (same_target(*target, *allowed)) {
                json_array_append_new(common, json_string(*target));
            }
        }
    }
    return json_array_size(common) ? g_steal_pointer(&common) : json_from_strv(rule->arch);
}

json_t *site_only_for(const Site *site)
{
    const GPtrArray *rules = site->recipe->build.only_for;
    json_t *list = json_array();

    for (guint i = 0; i < rules->len; i++) {
        const OnlyFor *rule = rules->pdata[i];
        json_array_append_new(list, json_pack("{ss so}", "files", rule->glob, "arch",
                                              rule_targets(rule, site->cell)));
    }
    return list;
}
