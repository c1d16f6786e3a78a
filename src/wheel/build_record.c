#include "wheel/build_record.h"

GStrv build_record_patch_digests(const json_t *patches)
{
    g_autoptr(GStrvBuilder) digests = g_strv_builder_new();
    size_t i;
    json_t *patch;

    json_array_foreach (patches, i, patch) {
        g_strv_builder_add(digests, json_text(patch, "sha256") ?: "");
    }
    return g_strv_builder_end(digests);
}

static GPtrArray *read_only_for(const json_t *rules)
{
    GPtrArray *sets = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    size_t i;
    json_t *rule;

    json_array_foreach (rules, i, rule) {
        g_ptr_array_add(sets, targets_from_json_list(json_object_get(rule, "arch")));
    }
    return sets;
}

static bool has_stray_target(const json_t *list)
{
    size_t i;
    json_t *word;

    json_array_foreach (list, i, word) {
        g_autoptr(json_t) alone = json_pack("[O]", word);
        g_autoptr(Targets) targets = targets_from_json_list(alone);
        if (targets->len == 0) {
            return true;
        }
    }
    return false;
}

BuildRecord *build_record_parse(const char *text, GError **error)
{
    g_autoptr(json_t) stored = json_loads(text, 0, NULL);
    gint64 format = json_int(stored, "format");
    const json_t *cell = json_object_get(stored, "cell");
    const json_t *source = json_object_get(stored, "source");
    const json_t *files = json_object_get(json_object_get(stored, "compiled"), "cuda_files");
    const json_t *libraries = json_object_get(stored, "libraries");

    if (format < 1 || format > BUILD_RECORD_FORMAT) {
        error_set(error, STATUS_REJECTED, "%s",
                  format < 1 ? "is damaged" : "is from a newer wheelmatrix; upgrade to read it");
        return NULL;
    }
    BuildRecord record = {
        .stored = json_incref(stored),
        .recipe = json_text(stored, "name"),
        .cell = json_text(cell, "id"),
        .os = json_text(cell, "os"),
        .python = json_text(cell, "python"),
        .torch = json_text(cell, "torch"),
        .cuda = json_text(cell, "cuda"),
        .targets = targets_from_json_list(json_object_get(cell, "arch")),
        .stray_target = has_stray_target(json_object_get(cell, "arch")),
        .arch_in_label = json_flag(stored, "arch_in_label"),
        .only_for = read_only_for(json_object_get(stored, "only_for")),
        .revision = json_text(source, "revision"),
        .commit = json_text(source, "commit"),
        .source_sha256 = json_text(source, "sha256"),
        .commit_time = json_int(source, "commit_time"),
        .dirty = json_flag(source, "dirty"),
        .patches = build_record_patch_digests(json_object_get(stored, "patches")),
        .torch_version = json_text(json_object_get(stored, "tools"), "torch"),
        .glibc = json_text(stored, "glibc"),
        .cxx_abi = cxx_abi_from_json(json_object_get(stored, "cxx11_abi")),
        .stable_abi = g_strcmp0(json_text(stored, "torch_abi"), "stable") == 0,
        .compiled_no_cuda = json_is_integer(files) && json_integer_value(files) == 0,
        .allow = json_to_strv(json_object_get(json_object_get(stored, "wheel"), "allow")),
        .required = json_to_strv(json_object_get(libraries, "required")),
        .excepted = json_to_strv(json_object_get(libraries, "excepted")),
        .left_out = json_to_strv(json_object_get(libraries, "left_out")),
    };
    return g_memdup2(&record, sizeof record);
}

void build_record_free(BuildRecord *record)
{
    json_decref(record->stored);
    g_array_unref(record->targets);
    g_ptr_array_unref(record->only_for);
    g_strfreev(record->patches);
    g_strfreev(record->allow);
    g_strfreev(record->required);
    g_strfreev(record->excepted);
    g_strfreev(record->left_out);
    g_free(record);
}

/* A set of targets is met by exactly its SASS, with at least its PTX. */
static bool meets(const Targets *held, const Targets *wanted)
{
    g_autoptr(Targets) missing = targets_minus(wanted, held);
    g_autoptr(Targets) extra = targets_minus(held, wanted);
    g_autoptr(Targets) extra_sass = targets_of_kind(extra, false);

    return missing->len == 0 && extra_sass->len == 0;
}

bool build_record_declares(const BuildRecord *record, const Targets *held)
{
    for (guint i = 0; record && i < record->only_for->len; i++) {
        if (meets(held, record->only_for->pdata[i])) {
            return true;
        }
    }
    return false;
}

bool build_record_allows(const BuildRecord *record, const char *kind)
{
    return record->allow && g_strv_contains((const char *const *)record->allow, kind);
}
