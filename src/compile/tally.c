#include "compile/tally.h"

#include "base/text.h"
#include "base/words.h"

static void tool_free(void *data)
{
    g_free(((ToolTally *)data)->tool);
    g_free(data);
}

static void file_free(void *data)
{
    FileTally *file = data;

    g_free(file->name);
    g_free(file->to_python);
    g_free(file->to_torch);
    g_free(file);
}

void tally_clear(Tally *tally)
{
    g_clear_pointer(&tally->files_by_name, g_hash_table_unref);
    g_clear_pointer(&tally->tools, g_ptr_array_unref);
    g_clear_pointer(&tally->files, g_ptr_array_unref);
    g_clear_pointer(&tally->said, g_ptr_array_unref);
    tally_forget_failure(tally);
}

void tally_reset(Tally *tally)
{
    tally_clear(tally);
    *tally = (Tally){.tools = g_ptr_array_new_with_free_func(tool_free),
                     .files = g_ptr_array_new_with_free_func(file_free),
                     .said = words_new(),
                     .files_by_name = g_hash_table_new(g_str_hash, g_str_equal)};
}

static ToolTally *tally_tool(Tally *tally, const char *tool)
{
    for (guint i = 0; i < tally->tools->len; i++) {
        ToolTally *known = tally->tools->pdata[i];
        if (g_str_equal(known->tool, tool)) {
            return known;
        }
    }
    ToolTally *record = g_new0(ToolTally, 1);
    record->tool = g_strdup(tool);
    g_ptr_array_add(tally->tools, record);
    return record;
}

void tally_step(Tally *tally, const char *tool, StepFate fate, double seconds, gint64 peak)
{
    ToolTally *record = tally_tool(tally, tool);

    record->steps[fate]++;
    record->cpu_seconds += seconds;
    record->peak_memory = MAX(record->peak_memory, peak);
}

FileTally *tally_file(Tally *tally, const char *name)
{
    FileTally *file = g_hash_table_lookup(tally->files_by_name, name);

    if (!file) {
        file = g_new0(FileTally, 1);
        file->name = g_strdup(name);
        g_ptr_array_add(tally->files, file);
        g_hash_table_insert(tally->files_by_name, file->name, file);
    }
    return file;
}

void tally_file_seconds(Tally *tally, const char *name, double seconds)
{
    FileTally *file = g_hash_table_lookup(tally->files_by_name, name);

    if (file) {
        file->cpu_seconds += seconds;
    }
}

void tally_forget_failure(Tally *tally)
{
    g_clear_pointer(&tally->failure, g_free);
    g_free(tally->doubt.file);
    tally->doubt = (Doubt){0};
    tally->cause = CAUSE_NONE;
}

bool tally_fail(Tally *tally, Cause cause, char *message)
{
    if (tally->failure && !tally->doubt.file) {
        g_free(message);
        return false;
    }
    tally_forget_failure(tally);
    tally->failure = message;
    tally->cause = cause;
    return true;
}

gint64 tally_total(const Tally *tally, StepFate fate)
{
    gint64 total = 0;

    for (guint i = 0; i < tally->tools->len; i++) {
        total += ((const ToolTally *)tally->tools->pdata[i])->steps[fate];
    }
    return total;
}

guint tally_files_done(const Tally *tally)
{
    guint done = 0;

    for (guint i = 0; i < tally->files->len; i++) {
        done += ((const FileTally *)tally->files->pdata[i])->how != HOW_STOPPED;
    }
    return done;
}

GStrv tally_python_free(const Tally *tally)
{
    g_autoptr(GPtrArray) names = words_new();

    for (guint i = 0; i < tally->files->len; i++) {
        const FileTally *file = tally->files->pdata[i];
        words_add_once(names, file->python_free ? file->name : NULL);
    }
    g_ptr_array_sort(names, text_compare_indirect);
    return g_strdupv(words_vector(names));
}

json_t *tally_steps_to_json(const Tally *tally)
{
    json_t *steps = json_object();

    for (guint i = 0; i < tally->tools->len; i++) {
        const ToolTally *tool = tally->tools->pdata[i];
        json_object_set_new(steps, tool->tool,
                            json_pack("{sI sI sI sf sI}", "ran", (json_int_t)tool->steps[STEP_RAN],
                                      "reused", (json_int_t)tool->steps[STEP_REUSED], "stopped",
                                      (json_int_t)tool->steps[STEP_STOPPED], "cpu_seconds",
                                      tool->cpu_seconds, "peak_memory",
                                      (json_int_t)tool->peak_memory));
    }
    return steps;
}

json_t *tally_files_to_json(const Tally *tally)
{
    static const char *const names[] = {
        [HOW_STOPPED] = "stopped",   [HOW_STORE] = "store", [HOW_STEPS] = "steps",
        [HOW_COMPILED] = "compiled", [HOW_WHOLE] = "whole", [HOW_LEFT] = "left",
    };
    json_t *files = json_object();

    for (guint i = 0; i < tally->files->len; i++) {
        const FileTally *file = tally->files->pdata[i];
        json_object_set_new(files, file->name,
                            json_pack("{ss sf sb sb sb}", "how",
                                      names[MIN((size_t)file->how, G_N_ELEMENTS(names) - 1)],
                                      "cpu_seconds", file->cpu_seconds, "python_headers",
                                      file->python_headers, "python_free", file->python_free,
                                      "torch_headers", file->torch_headers));
    }
    return files;
}
