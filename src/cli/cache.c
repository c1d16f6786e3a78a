#include "base/json.h"
#include "cli/command.h"
#include "cli/format.h"
#include "compile/history.h"
#include "store/transfer.h"
#include "store/upkeep.h"

typedef struct {
    const char *store;
    gint64 limit;
    bool json;
} Request;

static void show(const Request *request, const char *verb, StoreSize size)
{
    g_autofree char *bytes = size_format(size.bytes);
    g_autoptr(json_t) object =
        json_pack("{si so sI sI}", "format", 1, "store", json_from_text(request->store), "entries",
                  (json_int_t)size.entries, "bytes", (json_int_t)size.bytes);

    if (request->json) {
        json_print(object);
    } else {
        printf("%s: %s %" G_GINT64_FORMAT " entries, %s\n", request->store, verb, size.entries,
               bytes);
    }
}

static bool import(const Request *request, char *const *files, GError **error)
{
    g_autoptr(History) history = history_load(request->store);
    StoreSize size = {0};

    for (; *files; files++) {
        g_autofree char *text = NULL;
        if (!store_import(request->store, *files, &size, &text, error)) {
            return false;
        }
        history_merge(history, text);
    }
    show(request, "took in", size);
    return history_save(history, error);
}

static bool perform(const Request *request, char **operands, GError **error)
{
    guint files = g_strv_length(operands) - 1;
    StoreSize size = {0};

    if (g_str_equal(operands[0], "stats") && files == 0) {
        show(request, "holds", store_measure(request->store));
    } else if (g_str_equal(operands[0], "prune") && files == 0) {
        show(request, "removed", store_prune(request->store, request->limit));
    } else if (g_str_equal(operands[0], "export") && files == 1) {
        if (!store_export(request->store, operands[1], &size, error)) {
            return false;
        }
        show(request, "exported", size);
    } else if (g_str_equal(operands[0], "import") && files > 0) {
        return import(request, operands + 1, error);
    } else {
        return fail(error, STATUS_USAGE,
                    "usage: wheelmatrix cache stats | prune | export FILE | import FILE...");
    }
    return true;
}

Status command_cache(char **argv, GError **error)
{
    g_autofree char *folder = NULL;
    g_autofree char *limit = NULL;
    g_autofree char *format = NULL;
    const GOptionEntry options[] = {
        {"cache-dir", 0, 0, G_OPTION_ARG_FILENAME, &folder, "The cache that holds the store",
         "DIR"},
        {"store-size", 0, 0, G_OPTION_ARG_STRING, &limit, "Prune to this; 0M empties it (20G)",
         "SIZE"},
        {"format", 0, 0, G_OPTION_ARG_STRING, &format, "text (the default) or json", "NAME"},
        G_OPTION_ENTRY_NULL,
    };
    Usage usage = {"stats | prune | export FILE | import FILE...", "Looks after the store.",
                   options, 1, G_MAXUINT};
    g_auto(GStrv) operands = command_parse(argv, &usage, error);
    g_autofree char *cache = command_cache_folder(folder);
    g_autofree char *store = g_build_filename(cache, "store", NULL);
    Request request = {store, STORE_DEFAULT_LIMIT, false};

    return operands && format_is_json(format, &request.json, error) &&
                   (!limit || size_parse(limit, &request.limit, error)) &&
                   perform(&request, operands, error)
               ? STATUS_OK
               : STATUS_FAILED;
}
