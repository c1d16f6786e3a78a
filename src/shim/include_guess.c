#include "shim/include_guess.h"

#include "io/files.h"
#include "os/fs.h"
#include "shim/build_folder.h"
#include "shim/source_text.h"

typedef struct {
    const ShimConfig *config;
    const Call *call;
    GPtrArray *files;
    GHashTable *seen; /* real paths, and the names that were sought through -I */
} Search;

static bool take(Search *search, const char *folder, const char *header)
{
    g_autofree char *name = g_build_filename(folder, header, NULL);
    g_autofree char *path = roots_resolve(search->config->files.roots, name);
    char *real = path && path_is_file(path) ? os_real_path(path) : NULL;

    if (real && g_hash_table_add(search->seen, real)) {
        words_add(search->files, name);
    }
    return real != NULL;
}

static void seek(Search *search, const char *header)
{
    const GPtrArray *arguments = search->call->arguments;
    bool done = !g_hash_table_add(search->seen, g_strdup(header));

    for (guint i = 1; !done && i < arguments->len; i++) {
        done =
            g_str_equal(arguments->pdata[i - 1], "-I") && take(search, arguments->pdata[i], header);
    }
}

static void follow(Search *search, const char *file)
{
    static const char directive[] = "#include";
    g_autofree char *text = source_text_read_whole(search->config, file);
    g_autofree char *folder = g_path_get_dirname(file);

    for (const char *at = text; (at = strstr(at, directive));) {
        at += strlen(directive);
        at += strspn(at, " \t");
        g_autofree char *header =
            *at == '"' || *at == '<' ? g_strndup(at + 1, strcspn(at + 1, "\">\n")) : NULL;
        if (header && !(*at == '"' && take(search, folder, header))) {
            seek(search, header);
        }
    }
}

GPtrArray *include_guess(const ShimConfig *config, const Call *call)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Search search = {config, call, words_new(), seen};

    words_add(search.files, call->inputs->pdata[0]);
    for (guint i = 0; i < search.files->len; i++) {
        if (build_folder_holds(search.files->pdata[i])) {
            follow(&search, search.files->pdata[i]);
        }
    }
    return search.files;
}
