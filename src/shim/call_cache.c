#include "shim/call_cache.h"

#include "shim/python_free.h"
#include "shim/step_folder.h"
#include "store/store.h"

char *call_cache_description(const ShimConfig *config, const Call *call)
{
    g_autoptr(GPtrArray) lines = words_new();
    g_autoptr(GPtrArray) words = step_folder_variables(config, call);

    g_ptr_array_add(lines, g_strdup_printf("call " STORE_KEYS " %s %s", call->nvcc ? "nvcc" : "",
                                           call->host == config->cc ? "cc" : "c++"));
    g_ptr_array_add(lines, g_strconcat("the host compiler ", config->host_tools.hex, NULL));
    g_ptr_array_add(lines,
                    g_strconcat("the toolkit ", call->nvcc ? config->cuda_tools.hex : "", NULL));
    words_extend(words, call->arguments);
    words_add_all(words, (char *[]){call->own_headers_only ? "-MMD" : NULL, NULL});
    words_add_once(words, python_free_applies(config, call) ? "build.python-free" : NULL);
    words_extend(words, call->targets);
    words_extend(words, call->inputs);
    for (guint i = 0; i < words->len; i++) {
        g_ptr_array_add(lines, g_strescape(words->pdata[i], "\""));
    }
    return words_join(lines, "\n");
}

/* Names the description of the file's latest call, which only explanations read. */
static Digest latest_key(const ShimClient *client)
{
    g_autofree char *name =
        g_strdup_printf("latest " STORE_KEYS " %s\n%s", client->config->project, client->file);

    return digest_of_text(name);
}

static const char *first_absent(char *const *lines, char *const *others)
{
    while (*lines && g_strv_contains((const char *const *)others, *lines)) {
        lines++;
    }
    return *lines;
}

static char *explain_new_call(const ShimClient *client, const char *description)
{
    Digest key = latest_key(client);
    g_autofree char *latest = store_get(client->config->store, &key, NULL);
    g_auto(GStrv) before = g_strsplit(latest ? latest : "", "\n", -1);
    g_auto(GStrv) now = g_strsplit(description, "\n", -1);
    const char *added = first_absent(now, before);
    const char *removed = first_absent(before, now);

    if (!latest || g_str_equal(latest, description)) {
        return g_strdup("the store has never seen this file, or has pruned it");
    }
    if (added && g_str_has_prefix(added, "the ")) {
        return g_strdup_printf("%.*s is another", (int)(strrchr(added, ' ') - added), added);
    }
    if (added || removed) {
        return g_strdup_printf("the argument %s is %s", added ? added : removed,
                               added ? "new" : "gone");
    }
    return g_strdup("the arguments are in a different order");
}

bool call_cache_find(const ShimClient *client, const char *description, Result *result, char **why)
{
    Digest key = digest_of_text(description);

    if (result_find(client, &key, client->call->output, result, why)) {
        return true;
    }
    *why = *why ? *why : explain_new_call(client, description);
    return false;
}

bool call_cache_keep(const ShimClient *client, const char *description, const Result *result,
                     GError **error)
{
    Digest key = digest_of_text(description);
    Digest latest = latest_key(client);

    return result_keep(client, &key, result, error) &&
           store_put(client->config->store, &latest, description, NULL, error);
}
