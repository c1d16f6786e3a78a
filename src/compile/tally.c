#include "compile/tally.h"

void tally_clear(Tally *tally)
{
    json_decref(tally->steps);
    json_decref(tally->files);
    g_free(tally->failure);
}

void tally_reset(Tally *tally)
{
    tally_clear(tally);
    *tally = (Tally){.steps = json_object(), .files = json_object()};
}

static void add_seconds(json_t *record, double seconds)
{
    json_t *sum = json_object_get(record, "cpu_seconds");

    json_real_set(sum, json_real_value(sum) + seconds);
}

void tally_step(Tally *tally, const char *tool, const char *outcome, double seconds, gint64 peak)
{
    if (!json_object_get(tally->steps, tool)) {
        json_object_set_new(tally->steps, tool,
                            json_pack("{si si si sf si}", "ran", 0, "reused", 0, "stopped", 0,
                                      "cpu_seconds", 0.0, "peak_memory", 0));
    }
    json_t *record = json_object_get(tally->steps, tool);
    gint64 largest = MAX(json_int(record, "peak_memory"), peak);
    json_integer_set(json_object_get(record, outcome), json_int(record, outcome) + 1);
    json_integer_set(json_object_get(record, "peak_memory"), largest);
    add_seconds(record, seconds);
}

json_t *tally_file(Tally *tally, const char *file)
{
    if (!json_object_get(tally->files, file)) {
        json_object_set_new(
            tally->files, file,
            json_pack("{ss sf sb}", "how", "stopped", "cpu_seconds", 0.0, "python_headers", false));
    }
    return json_object_get(tally->files, file);
}

void tally_file_seconds(Tally *tally, const char *file, double seconds)
{
    add_seconds(json_object_get(tally->files, file), seconds);
}

void tally_fail(Tally *tally, Cause cause, char *message)
{
    if (tally->failure) {
        g_free(message);
        return;
    }
    tally->failure = message;
    tally->cause = cause;
}

gint64 tally_total(const Tally *tally, const char *outcome)
{
    gint64 total = 0;
    const char *tool;
    json_t *record;

    json_object_foreach (tally->steps, tool, record) {
        total += json_int(record, outcome);
    }
    return total;
}
