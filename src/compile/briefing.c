#include "compile/briefing.h"

#include "base/words.h"
#include "compile/roots.h"
#include "compile/variables.h"
#include "os/traits.h"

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

json_t *briefing_of(const Site *site, const Connection *connection)
{
    const Compilers *compilers = site->compilers;
    g_autoptr(GPtrArray) flags = host_flags(compilers);
    g_autofree char *project = site_project(site);
    json_t *roots = site_roots(site);
    json_t *setup = json_pack("{si si si so so so so}", "cell", connection->client, "shard",
                              site->shard, "shards", site->shards, "roots", roots, "arch",
                              json_from_strv(site->cell->arch), "only_for", site_only_for(site),
                              "host_flags", json_from_strv(words_vector(flags)));

    /* No step of Windows' nvcc has been held against what it does as a whole. */
    json_object_set_new(setup, "whole", json_boolean(os_is_windows()));
    set_text(setup, "address", connection->address);
    set_text(setup, "project", site->recipe->name);
    set_text(setup, "cache", site->cache);
    set_text(setup, "store", site->store);
    set_path(setup, "scratch", site_path(site, "rooms"));
    set_path(setup, "shims", site_path(site, "cuda/bin"));
    set_path(setup, "path", variables_search_path(site));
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
