#include "compile/site.h"

#include "base/text.h"
#include "compile/roots.h"

char *site_path(const Site *site, const char *part)
{
    return g_build_filename(site->folder, part, NULL);
}

char *site_project(const Site *site)
{
    return g_build_filename(site->folder, "source", site->recipe->source.subdirectory, NULL);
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

GStrv site_variables(const Recipe *recipe, const Cell *cell, const char *commit)
{
    static const char *const passed[] = {
        "PATH",
        "LD_LIBRARY_PATH",
        "LIBRARY_PATH",
        "CPATH",
        "C_INCLUDE_PATH",
        "CPLUS_INCLUDE_PATH",
        "CFLAGS",
        "CXXFLAGS",
        "CPPFLAGS",
        "LDFLAGS",
        "NVCC_PREPEND_FLAGS",
        "NVCC_APPEND_FLAGS",
        "SOURCE_DATE_EPOCH",
        "SSL_CERT_FILE",
        "SSL_CERT_DIR",
    };
    g_autofree char *arch_list = g_strjoinv(";", cell->arch);
    /* The commit's own time would change every key at every commit. This is zip's first day. */
    GStrv variables = g_strdupv((char *[]){"SOURCE_DATE_EPOCH=315532800", "FORCE_CUDA=1",
                                           "LANG=C.UTF-8", "PYTHONHASHSEED=0", NULL});
    GHashTableIter iterator;
    void *name;
    void *value;

    variables = g_environ_setenv(variables, "TORCH_CUDA_ARCH_LIST", arch_list, TRUE);
    for (size_t i = 0; i < G_N_ELEMENTS(passed); i++) {
        if (g_getenv(passed[i])) {
            variables = g_environ_setenv(variables, passed[i], g_getenv(passed[i]), TRUE);
        }
    }
    g_hash_table_iter_init(&iterator, recipe->build.env);
    while (g_hash_table_iter_next(&iterator, &name, &value)) {
        g_autofree char *expanded = cell_expand(cell, value, commit);
        variables = g_environ_setenv(variables, name, expanded, TRUE);
    }
    qsort(variables, g_strv_length(variables), sizeof *variables, text_compare_indirect);
    return variables;
}
