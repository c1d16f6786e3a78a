#include "wheelhouse/records.h"

#include "base/words.h"
#include "compat/version.h"
#include "io/files.h"
#include "io/json_file.h"

enum {
    RECORD_FORMAT = 2
};

static char *runs_folder(const char *folder, const Digest *sha256)
{
    return g_build_filename(folder, "records", sha256->hex, NULL);
}

bool records_add(const char *folder, const char *wheel_name, const Digest *sha256, Verdict *verdict,
                 GError **error)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    /* Names sort by time, and differ between machines. */
    g_autofree char *stamp = g_date_time_format(now, "%Y%m%dT%H%M%S.%f");
    g_autofree char *runs = runs_folder(folder, sha256);
    g_autoptr(json_t) record =
        json_pack("{si so ss}", "format", state_format(verdict->state == STATE_TESTED), "wheel",
                  json_from_text(wheel_name), "sha256", sha256->hex);

    verdict->time = g_date_time_format(now, "%Y-%m-%dT%H:%M:%SZ");
    verdict->record = g_strdup_printf("%s/%s-%08x.json", runs, stamp, g_random_int());
    json_object_update_new(record, verdict_to_json(verdict));
    return json_write(verdict->record, record, error);
}

/* Older records have just the interpreter's version, which does not show free threading. */
static char *series_of(const Verdict *verdict, const char *built_with)
{
    g_autofree char *series = verdict->python ? version_series(verdict->python) : NULL;
    g_autofree char *threaded = g_strconcat(series, "t", NULL);

    return g_strdup(!series || g_strcmp0(threaded, built_with) == 0 ? built_with : series);
}

static Verdict *read_record(const char *path, const Digest *sha256, const char *python,
                            GError **error)
{
    g_autoptr(json_t) record = json_read_format(path, RECORD_FORMAT, error);
    g_autoptr(Verdict) verdict = record ? verdict_from_json(record) : NULL;

    if (!record) {
        return NULL;
    }
    if (!verdict || g_strcmp0(json_text(record, "sha256"), sha256->hex) != 0) {
        error_set(error, STATUS_FAILED, "%s: not a record of this wheel; remove the file", path);
        return NULL;
    }
    verdict->record = g_strdup(path);
    verdict->python_series = verdict->python_series ?: series_of(verdict, python);
    return g_steal_pointer(&verdict);
}

/* Older releases recorded a failed audit, as a failure in no environment. */
static bool is_audit(const Verdict *verdict)
{
    return verdict->state == STATE_FAILED && !verdict->setup && !verdict->gpu;
}

Verdicts *records_load(const char *folder, const Digest *sha256, Runtime built, GError **error)
{
    g_autofree char *parent = runs_folder(folder, sha256);
    g_auto(GStrv) names = folder_list(parent);
    g_autoptr(Verdicts) verdicts = verdicts_new();

    runtimes_add(verdicts->runtimes, built);
    for (char **name = names; *name; name++) {
        if (**name == '.' || !g_str_has_suffix(*name, ".json")) {
            continue;
        }
        g_autofree char *path = g_build_filename(parent, *name, NULL);
        g_autoptr(Verdict) verdict = read_record(path, sha256, built.python, error);
        if (!verdict) {
            return NULL;
        }
        if (!is_audit(verdict)) {
            verdicts_add(verdicts, verdict);
        }
    }
    return g_steal_pointer(&verdicts);
}
