#include "wheelhouse/verdict.h"

#include "base/text.h"
#include "base/words.h"

static const char *const states[] = {[STATE_FAILED] = "failed",
                                     [STATE_AUDITED] = "audited",
                                     [STATE_TESTED] = "tested",
                                     [STATE_VERIFIED] = "verified"};
static const char *const check_states[] = {
    [CHECK_PASSED] = "passed", [CHECK_FAILED] = "failed", [CHECK_SKIPPED] = "skipped"};

const char *state_name(State state)
{
    return states[state];
}

char *state_describe(State state, const char *summary)
{
    g_autofree char *text = g_str_has_prefix(summary, states[state])
                                ? g_strdup(summary)
                                : g_strdup_printf("%s: %s", states[state], summary);

    return text_one_line(text);
}

bool state_parse(const char *name, State *state)
{
    for (size_t i = 0; i < G_N_ELEMENTS(states); i++) {
        if (g_strcmp0(name, states[i]) == 0) {
            *state = (State)i;
            return true;
        }
    }
    return false;
}

int state_format(bool has_tested)
{
    return has_tested ? 2 : 1;
}

const char *check_state_name(CheckState state)
{
    return check_states[state];
}

void check_result_free(CheckResult *result)
{
    g_free(result->name);
    g_free(result->reason);
    g_strfreev(result->kernels);
    g_free(result);
}

static const JsonText texts[] = {
    JSON_TEXT(Verdict, summary),
    JSON_OPTIONAL_TEXT(Verdict, python_series),
    JSON_OPTIONAL_TEXT(Verdict, cell_torch),
    JSON_OPTIONAL_TEXT(Verdict, python),
    JSON_TEXT(Verdict, torch),
    JSON_OPTIONAL_TEXT(Verdict, environment),
    JSON_OPTIONAL_TEXT(Verdict, setup),
    JSON_OPTIONAL_TEXT(Verdict, time),
    {0},
};

Verdict *verdict_new(void)
{
    Verdict *verdict = g_rc_box_new0(Verdict);

    verdict->state = STATE_AUDITED;
    verdict->checks = checks_new();
    verdict->results = g_ptr_array_new_with_free_func((GDestroyNotify)check_result_free);
    verdict->images.faults = words_new();
    verdict->reach.missed_templates = words_new();
    verdict->reach.missed_files = words_new();
    return verdict;
}

Verdict *verdict_ref(Verdict *verdict)
{
    return g_rc_box_acquire(verdict);
}

static void verdict_clear(void *data)
{
    Verdict *verdict = data;

    json_texts_free(texts, verdict);
    g_clear_pointer(&verdict->gpu, gpu_free);
    checks_free(verdict->checks);
    g_free(verdict->record);
    g_ptr_array_unref(verdict->results);
    g_ptr_array_unref(verdict->images.faults);
    g_ptr_array_unref(verdict->reach.missed_templates);
    g_ptr_array_unref(verdict->reach.missed_files);
}

void verdict_unref(Verdict *verdict)
{
    g_rc_box_release_full(verdict, verdict_clear);
}

void verdict_bind(Verdict *verdict, const Cell *cell)
{
    Runtime runtime = runtime_of_cell(cell);

    g_free(verdict->python_series);
    g_free(verdict->cell_torch);
    verdict->python_series = g_strdup(runtime.python);
    verdict->cell_torch = g_strdup(runtime.torch);
}

Runtime verdict_runtime(const Verdict *verdict)
{
    return runtime_of(verdict->python_series, verdict->cell_torch);
}

void verdict_conclude(Verdict *verdict, State state, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_free(verdict->summary);
    verdict->summary = g_strdup_vprintf(format, arguments);
    verdict->state = state;
    va_end(arguments);
}

static json_t *result_to_json(const CheckResult *result)
{
    return json_pack("{ss ss so ss* ss* so* so* so*}", "name", result->name, "state",
                     check_states[result->state], "kernels", json_from_strv(result->kernels),
                     "kind", result->kind, "reason", result->reason, "error",
                     result->compared ? json_real(result->error) : NULL, "limit",
                     result->compared ? json_real(result->limit) : NULL, "tests_passed",
                     result->tests_passed ? json_integer(result->tests_passed) : NULL);
}

static json_t *images_to_json(const ImageReport *images)
{
    return images->tried
               ? json_pack("{si si so}", "loaded", images->loaded, "kernels", images->kernels,
                           "faults", json_from_strv(words_vector(images->faults)))
               : NULL;
}

static json_t *reach_to_json(const Reach *reach)
{
    return json_pack("{si si so so}", "ran", reach->ran, "total", reach->total, "missed_templates",
                     json_from_strv(words_vector(reach->missed_templates)), "missed_files",
                     json_from_strv(words_vector(reach->missed_files)));
}

json_t *verdict_to_json(const Verdict *verdict)
{
    const Gpu *gpu = verdict->gpu;
    json_t *results = json_array();

    for (guint i = 0; i < verdict->results->len; i++) {
        json_array_append_new(results, result_to_json(verdict->results->pdata[i]));
    }
    json_t *object = json_pack(
        "{ss so? sb so so* so*}", "state", states[verdict->state], "gpu",
        gpu ? json_pack("{ss si ss?}", "name", gpu->name, "sm", gpu->sm, "driver", gpu->driver)
            : NULL,
        "jit_only", verdict->jit_only, "checks", results, "kernels",
        gpu ? reach_to_json(&verdict->reach) : NULL, "images", images_to_json(&verdict->images));
    json_object_update_new(object, json_texts_save(texts, verdict));
    checks_to_json(verdict->checks, object);
    return object;
}

json_t *verdict_to_brief_json(const Verdict *verdict, bool dated)
{
    bool failed = verdict->state == STATE_FAILED;
    json_t *object = json_pack(
        "{ss ss* ss* so* so* ss* ss*}", "state", states[verdict->state], "python_series",
        verdict->python_series, "cell_torch", verdict->cell_torch, "gpu",
        verdict->gpu ? json_pack("{ss si}", "name", verdict->gpu->name, "sm", verdict->gpu->sm)
                     : NULL,
        "jit_only", verdict->jit_only ? json_true() : NULL, "time", dated ? verdict->time : NULL,
        "summary", failed || !verdict->gpu ? verdict->summary : NULL);

    if (verdict->images.faults->len > 0) {
        json_object_set_new(
            object, "images",
            json_pack("{s[o]}", "faults", json_from_text(verdict->images.faults->pdata[0])));
    }
    checks_to_json(verdict->checks, object);
    return object;
}

static void add_texts(GPtrArray *words, const json_t *object, const char *key)
{
    g_auto(GStrv) list = json_to_strv(json_object_get(object, key));

    words_add_all(words, list);
}

Verdict *verdict_from_json(const json_t *object)
{
    g_autoptr(Verdict) verdict = verdict_new();
    const json_t *gpu = json_object_get(object, "gpu");
    const json_t *images = json_object_get(object, "images");

    json_texts_load(texts, object, verdict);
    if (json_text(gpu, "name")) {
        verdict->gpu =
            gpu_new(json_text(gpu, "name"), (int)json_int(gpu, "sm"), json_text(gpu, "driver"));
    }
    verdict->jit_only = json_flag(object, "jit_only");
    verdict->images.tried = images != NULL;
    verdict->images.loaded = (int)json_int(images, "loaded");
    verdict->images.kernels = (int)json_int(images, "kernels");
    add_texts(verdict->images.faults, images, "faults");
    checks_free(verdict->checks);
    verdict->checks = checks_from_json(object);
    verdict->summary = verdict->summary ? verdict->summary : g_strdup("");
    return state_parse(json_text(object, "state"), &verdict->state) ? g_steal_pointer(&verdict)
                                                                    : NULL;
}

static CheckResult *result_from_json(const json_t *object)
{
    CheckResult result = {.name = g_strdup(json_text(object, "name") ?: ""),
                          .state = CHECK_FAILED,
                          .kind = g_intern_string(json_text(object, "kind")),
                          .reason = g_strdup(json_text(object, "reason")),
                          .kernels = json_to_strv(json_object_get(object, "kernels")),
                          .compared = json_object_get(object, "error") != NULL,
                          .error = json_number_value(json_object_get(object, "error")),
                          .limit = json_number_value(json_object_get(object, "limit")),
                          .tests_passed = (int)json_int(object, "tests_passed")};

    for (size_t i = 0; i < G_N_ELEMENTS(check_states); i++) {
        if (g_strcmp0(json_text(object, "state"), check_states[i]) == 0) {
            result.state = (CheckState)i;
        }
    }
    return g_memdup2(&result, sizeof result);
}

Verdict *verdict_from_whole_json(const json_t *object)
{
    Verdict *verdict = verdict_from_json(object);
    const json_t *results = json_object_get(object, "checks");
    const json_t *reach = json_object_get(object, "kernels");

    if (!verdict) {
        return NULL;
    }
    for (size_t i = 0; i < json_array_size(results); i++) {
        g_ptr_array_add(verdict->results, result_from_json(json_array_get(results, i)));
    }
    verdict->reach.ran = (int)json_int(reach, "ran");
    verdict->reach.total = (int)json_int(reach, "total");
    add_texts(verdict->reach.missed_templates, reach, "missed_templates");
    add_texts(verdict->reach.missed_files, reach, "missed_files");
    return verdict;
}
