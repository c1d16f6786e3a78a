#include "base/json.h"
#include "cli/arguments.h"
#include "cli/output.h"
#include "io/job.h"
#include "io/workspace.h"
#include "scheduler/history.h"
#include "store/transfer.h"
#include "store/unsent.h"
#include "store/upkeep.h"

typedef struct {
    const char *cache, *store;
    gint64 limit;
    bool json;
} Request;

static void show(const Request *request, const char *verb, StoreSize size)
{
    guint unsent = unsent_count(request->store);
    g_autofree char *bytes = size_format(size.bytes);
    g_autoptr(json_t) object =
        json_pack("{si so sI sI}", "format", 1, "store", json_from_text(request->store), "entries",
                  (json_int_t)size.entries, "bytes", (json_int_t)size.bytes);

    if (unsent > 0) {
        json_object_set_new(object, "unsent", json_integer(unsent));
    }
    if (request->json) {
        output_json(object);
    } else {
        output_line(stdout, "%s: %s %" G_GINT64_FORMAT " entries, %s", request->store, verb,
                    size.entries, bytes);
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

static void sweep_leftovers(const char *cache)
{
    for (const char *const *name = ARGV("work", "sources/archives"); *name; name++) {
        g_autofree char *folder = g_build_filename(cache, *name, NULL);
        workspace_sweep(folder);
    }
}

static bool perform(const Request *request, char **operands, GError **error)
{
    guint files = g_strv_length(operands) - 1;
    StoreSize size = {0};

    if (g_str_equal(operands[0], "stats") && files == 0) {
        show(request, "holds", store_measure(request->store));
    } else if (g_str_equal(operands[0], "prune") && files == 0) {
        sweep_leftovers(request->cache);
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

static Status run(const Arguments *arguments, GError **error)
{
    g_autofree char *cache = arguments_cache_folder(arguments);
    g_autofree char *store = g_build_filename(cache, "store", NULL);
    Request request = {
        .cache = cache, .store = store, .json = flag_equals(arguments, "format", "json")};

    return flag_size(arguments, "store-size", &request.limit, error) &&
                   perform(&request, arguments_operands(arguments), error)
               ? STATUS_OK
               : STATUS_FAILED;
}

static const Flag flags[] = {
    FLAG_CACHE("The cache that holds the store."),
    {"store-size", "SIZE", .help = "What `prune` leaves. `0M` empties the store.",
     .fallback = "20G"},
    FLAG_FORMAT("text", "json"),
    {0},
};

const Subcommand command_cache = {
    .name = "cache",
    .summary = "Measure, prune or move the store of compiled results",
    .description = "Measures the store of compiled steps, prunes what was used least recently, or "
                   "carries it to another machine as a file.",
    .example = "prune --store-size 5G",
    .operands = {"stats | prune | export FILE | import FILE...",
                 "one of stats, prune, export and import", VALUE_FILE, 1, G_MAXUINT,
                 CHOICES("stats", "prune", "export", "import")},
    .flags = flags,
    .run = run,
};
