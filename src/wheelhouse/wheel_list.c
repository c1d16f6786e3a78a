#include "wheelhouse/wheel_list.h"

#include "io/files.h"
#include "io/json_file.h"

enum {
    WHEEL_LIST_FORMAT = 2
};

static const JsonText texts[] = {
    JSON_TEXT(BuiltWheel, channel),
    JSON_OPTIONAL_TEXT(BuiltWheel, url),
    JSON_OPTIONAL_TEXT(BuiltWheel, metadata_sha256),
    JSON_TEXT(BuiltWheel, requires_python),
    JSON_OPTIONAL_TEXT(BuiltWheel, recipe),
    JSON_TEXT(BuiltWheel, python),
    JSON_TEXT(BuiltWheel, torch),
    JSON_TEXT(BuiltWheel, cuda),
    JSON_TEXT(BuiltWheel, revision),
    JSON_TEXT(BuiltWheel, commit),
    JSON_OPTIONAL_TEXT(BuiltWheel, source_sha256),
    JSON_TEXT(BuiltWheel, summary),
    JSON_TEXT(BuiltWheel, yanked),
    {0},
};

static bool refuse_member(const char *file, const char *key, GError **error)
{
    g_autofree char *shown = g_strescape(file ? file : "a wheel", NULL);

    return fail(error, STATUS_FAILED, "the \"%s\" of %s is missing or not valid", key, shown);
}

static bool is_file_name(const char *file)
{
    return file &&
           g_regex_match_simple("\\A[A-Za-z0-9][A-Za-z0-9._+!-]*\\.whl\\z", file, G_REGEX_RAW, 0);
}

bool wheel_list_accepts(const BuiltWheel *wheel, GError **error)
{
    const struct {
        const char *key, *text, *pattern;
        bool optional;
    } members[] = {
        {"channel", wheel->channel, "\\A" CHANNEL_PATTERN "\\z", false},
        {"metadata_sha256", wheel->metadata_sha256, "\\A[0-9a-f]{64}\\z", true},
        {"url", wheel->url, "\\A(?i:https?|file)://[!$-~]+\\z", true},
        {"summary", wheel->summary, "", false},
        {"cuda", wheel->cuda, "\\A\\d[0-9.]*\\z", false},
        {"torch", wheel->torch, "\\A\\d[a-z0-9.]*\\z", true},
        {"python", wheel->python, "\\A\\d[0-9.]*t?\\z", true},
        {"revision", wheel->revision, "\\A[a-z0-9.]+\\z", true},
    };

    if (!is_file_name(wheel->file)) {
        return refuse_member(wheel->file, "file", error);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(members); i++) {
        const char *text = members[i].text;
        if (text ? !g_regex_match_simple(members[i].pattern, text, G_REGEX_RAW, 0)
                 : !members[i].optional) {
            return refuse_member(wheel->file, members[i].key, error);
        }
    }
    g_autofree char *path = built_wheel_site_path(wheel);
    const char *fault = path_name_fault(path);
    return !fault || fail(error, STATUS_FAILED, "the path '%s' %s", path, fault);
}

/* The state may also be a failed audit's, or be older than the member "verdicts". */
static Verdicts *load_verdicts(const BuiltWheel *wheel, const json_t *object)
{
    Verdicts *verdicts = verdicts_from_json(object);

    if (!object || (wheel->state == STATE_FAILED && !verdicts_failure(verdicts, NULL))) {
        verdicts_free(verdicts);
        return verdicts_from_state(wheel->state, wheel->summary, wheel->python);
    }
    return verdicts;
}

static bool load_members(BuiltWheel *wheel, const json_t *entry, GError **error)
{
    const json_t *patches = json_object_get(entry, "patches");
    const json_t *waived = json_object_get(entry, "waived");

    json_texts_load(texts, entry, wheel);
    if (!digest_parse(json_text(entry, "sha256"), &wheel->sha256)) {
        return refuse_member(wheel->file, "sha256", error);
    }
    if (!state_parse(json_text(entry, "state"), &wheel->state)) {
        return refuse_member(wheel->file, "state", error);
    }
    if (!wheel_list_accepts(wheel, error)) {
        return false;
    }
    wheel->size = json_int(entry, "size");
    wheel->stable_abi = g_strcmp0(json_text(entry, "torch_abi"), "stable") == 0;
    wheel->targets = targets_from_json_list(json_object_get(entry, "arch"));
    wheel->commit_time = json_int(entry, "commit_time");
    wheel->patches = patches ? json_to_strv(patches) : NULL;
    wheel->waived = waived ? json_to_strv(waived) : NULL;
    wheel->needs = needs_from_json(json_object_get(entry, "needs"));
    wheel->verdicts = load_verdicts(wheel, json_object_get(entry, "verdicts"));
    return true;
}

static bool load_wheel(const json_t *entry, GPtrArray *wheels, GError **error)
{
    const char *file = json_text(entry, "file");

    if (!is_file_name(file)) {
        return refuse_member(file, "file", error);
    }
    BuiltWheel *wheel = built_wheel_new(file, error);
    if (wheel) {
        g_ptr_array_add(wheels, wheel);
    }
    return wheel && load_members(wheel, entry, error);
}

static json_t *wheel_to_json(const BuiltWheel *wheel)
{
    json_t *entry = json_pack(
        "{ss sI ss ss ss ss so so* so* ss so so}", "file", wheel->file, "size",
        (json_int_t)wheel->size, "sha256", wheel->sha256.hex, "project", wheel->project, "version",
        wheel->name->version, "os", wheel->os, "arch", targets_to_json_list(wheel->targets),
        "commit_time", wheel->commit ? json_integer(wheel->commit_time) : NULL, "patches",
        wheel->patches ? json_from_strv(wheel->patches) : NULL, "state", state_name(wheel->state),
        "needs", needs_to_json(wheel->needs), "verdicts", verdicts_to_json(wheel->verdicts, true));

    json_object_update_new(entry, json_texts_save(texts, wheel));
    if (wheel->stable_abi) {
        json_object_set_new(entry, "torch_abi", json_string("stable"));
    }
    if (wheel->waived) {
        json_object_set_new(entry, "waived", json_from_strv(wheel->waived));
    }
    return entry;
}

GPtrArray *wheel_list_parse(const char *text, size_t size, const char *shown, GError **error)
{
    g_autoptr(json_t) list = json_parse_format(text, size, shown, WHEEL_LIST_FORMAT, error);
    const json_t *entries = json_object_get(list, "wheels");
    g_autoptr(GPtrArray) wheels = built_wheels_new();
    g_autoptr(GError) problem = NULL;

    if (!list) {
        return NULL;
    }
    if (!json_is_array(entries)) {
        error_set(error, STATUS_FAILED, "%s: not a manifest: it has no list of wheels", shown);
        return NULL;
    }
    for (size_t i = 0; i < json_array_size(entries); i++) {
        if (!load_wheel(json_array_get(entries, i), wheels, &problem)) {
            error_set(error, STATUS_FAILED, "%s: %s", shown, problem->message);
            return NULL;
        }
    }
    return g_steal_pointer(&wheels);
}

GPtrArray *wheel_list_read(const char *path, GError **error)
{
    if (file_size(path) > WHEEL_LIST_LIMIT) {
        error_set(error, STATUS_FAILED, "%s is larger than the limit of %d MiB", path,
                  (int)(WHEEL_LIST_LIMIT / MIB));
        return NULL;
    }
    g_autofree char *text = file_read(path, error);
    return text ? wheel_list_parse(text, strlen(text), path, error) : NULL;
}

bool wheel_list_write(const char *path, const GPtrArray *wheels, GError **error)
{
    g_autoptr(json_t) list = json_pack("{si s[]}", "format", 0, "wheels");
    bool tested = false;

    for (guint i = 0; i < wheels->len; i++) {
        json_array_append_new(json_object_get(list, "wheels"), wheel_to_json(wheels->pdata[i]));
        tested |= ((const BuiltWheel *)wheels->pdata[i])->state == STATE_TESTED;
    }
    json_object_set_new(list, "format", json_integer(state_format(tested)));
    g_autofree char *text = json_dumps(list, JSON_COMPACT);
    if ((gint64)strlen(text) > WHEEL_LIST_LIMIT) {
        return fail(error, STATUS_FAILED,
                    "%s would pass the limit of %d MiB; forget old wheels with --drop", path,
                    (int)(WHEEL_LIST_LIMIT / MIB));
    }
    return file_write(path, text, -1, error);
}
