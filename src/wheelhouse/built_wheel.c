#include "wheelhouse/built_wheel.h"

#include "audit/audit.h"
#include "base/text.h"
#include "base/words.h"
#include "io/files.h"
#include "wheel/contents.h"
#include "wheel/metadata.h"
#include "wheelhouse/records.h"
#include "wheelhouse/wheelhouse.h"

BuiltWheel *built_wheel_new(const char *file, GError **error)
{
    WheelName *name = wheel_name_parse(file, error);
    BuiltWheel *wheel = name ? g_rc_box_new0(BuiltWheel) : NULL;

    if (wheel) {
        *wheel = (BuiltWheel){.file = g_path_get_basename(file),
                              .name = name,
                              .project = project_normalize(name->project, '-'),
                              .os = wheel_name_os(name)};
    }
    return wheel;
}

BuiltWheel *built_wheel_ref(BuiltWheel *wheel)
{
    return g_rc_box_acquire(wheel);
}

static void built_wheel_clear(void *data)
{
    BuiltWheel *wheel = data;
    char *texts[] = {wheel->file,
                     wheel->project,
                     wheel->os,
                     wheel->recipe,
                     wheel->python,
                     wheel->torch,
                     wheel->cuda,
                     wheel->channel,
                     wheel->revision,
                     wheel->commit,
                     wheel->source_sha256,
                     wheel->requires_python,
                     wheel->metadata_sha256,
                     wheel->fault,
                     wheel->summary,
                     wheel->path,
                     wheel->url,
                     wheel->yanked};

    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_free(texts[i]);
    }
    wheel_name_free(wheel->name);
    g_clear_pointer(&wheel->targets, g_array_unref);
    g_strfreev(wheel->patches);
    g_strfreev(wheel->waived);
    g_clear_pointer(&wheel->needs, needs_free);
    g_clear_pointer(&wheel->verdicts, verdicts_free);
}

void built_wheel_unref(BuiltWheel *wheel)
{
    g_rc_box_release_full(wheel, built_wheel_clear);
}

GPtrArray *built_wheels_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)built_wheel_unref);
}

static void place_in_channel(BuiltWheel *wheel, bool arch_in_label)
{
    if (wheel->cuda) {
        wheel->channel =
            label_channel(wheel->cuda, wheel->torch, arch_in_label ? wheel->targets : NULL);
    }
}

static void describe_from_record(BuiltWheel *wheel, const BuildRecord *record)
{
    wheel->recipe = text_one_line(record->recipe);
    wheel->python = text_one_line(record->python);
    wheel->torch = text_one_line(record->torch);
    wheel->cuda = text_one_line(record->cuda);
    wheel->stable_abi = record->stable_abi;
    wheel->targets = g_array_ref(record->targets);
    wheel->revision = text_one_line(record->revision);
    wheel->commit = text_one_line(record->commit);
    wheel->commit_time = record->commit_time;
    wheel->source_sha256 = text_one_line(record->source_sha256);
    wheel->patches = g_strdupv(record->patches);
    if (record->arch_in_label && record->stray_target) {
        wheel->channel = g_strdup(""); /* which no index accepts */
    } else {
        place_in_channel(wheel, record->arch_in_label);
    }
}

/* For another builder's wheel: its label, and where that is silent, its bytes. */
static void describe_from_label(BuiltWheel *wheel, const Label *label)
{
    const Needs *needs = wheel->needs;
    bool arch_in_label = label->targets->len > 0;

    wheel->python = text_match("^(\\d+\\.\\d+t?)", needs->python);
    wheel->torch = g_strdup(label->torch ? label->torch : needs->torch);
    wheel->cuda = g_strdup(label->cuda ? label->cuda : needs->cuda);
    wheel->targets =
        arch_in_label ? g_array_ref(label->targets) : targets_of_kind(needs->targets, false);
    wheel->revision = g_strdup(label->revision);
    place_in_channel(wheel, arch_in_label);
}

GPtrArray *built_wheels_open(const char *folder, GError **error)
{
    g_auto(GStrv) paths = wheelhouse_list(folder);
    g_autoptr(GPtrArray) wheels = built_wheels_new();

    for (char **path = paths; *path; path++) {
        g_autoptr(BuildRecord) record = NULL;
        g_autoptr(BuiltWheel) wheel = built_wheel_new(*path, error);
        if (!wheel || !wheel_read_record(*path, &record, error)) {
            return NULL;
        }
        wheel->path = g_strdup(*path);
        if (record) {
            describe_from_record(wheel, record);
        }
        g_ptr_array_add(wheels, g_steal_pointer(&wheel));
    }
    return g_steal_pointer(&wheels);
}

static void add_up(BuiltWheel *wheel)
{
    g_auto(Standing) standing = verdicts_add_up(wheel->verdicts, NULL);

    g_free(wheel->summary);
    wheel->state = wheel->fault ? STATE_FAILED : standing.state;
    wheel->summary = text_one_line(wheel->fault ? wheel->fault : standing.summary);
}

static bool load_records(BuiltWheel *wheel, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(wheel->path);
    Runtime built = runtime_of(wheel->python, wheel->stable_abi ? wheel->torch : NULL);

    g_clear_pointer(&wheel->verdicts, verdicts_free);
    wheel->verdicts = records_load(folder, &wheel->sha256, built, error);
    if (wheel->verdicts) {
        add_up(wheel);
    }
    return wheel->verdicts != NULL;
}

bool built_wheel_load_verdicts(BuiltWheel *wheel, GError **error)
{
    return (*wheel->sha256.hex || digest_of_file(wheel->path, &wheel->sha256, error)) &&
           load_records(wheel, error);
}

bool built_wheel_examine(BuiltWheel *wheel, GError **error)
{
    g_autoptr(Audit) audit = wheel_audit(wheel->path, &(AuditOptions){0}, error);
    g_autofree char *metadata = audit ? wheel_read_info(wheel->path, "METADATA", error) : NULL;

    if (!metadata) {
        return false;
    }
    g_autofree char *requires_python = metadata_field(metadata, "Requires-Python");
    Digest digest = digest_of_bytes(metadata, strlen(metadata));
    wheel->size = file_size(wheel->path);
    wheel->requires_python = text_one_line(requires_python);
    wheel->metadata_sha256 = g_strdup(digest.hex);
    wheel->needs = g_steal_pointer(&audit->needs);
    wheel->waived = findings_kinds(audit->findings.waived);
    if (!audit_passed(audit)) {
        wheel->fault = g_strdup(((const Finding *)audit->findings.faults->pdata[0])->message);
    }
    if (!wheel->targets) {
        describe_from_label(wheel, audit->evidence->label);
    }
    return built_wheel_load_verdicts(wheel, error);
}

bool wheel_write_metadata(const char *wheel, const char *target, GError **error)
{
    g_autofree char *metadata = wheel_read_info(wheel, "METADATA", error);

    return metadata && file_write(target, metadata, -1, error);
}

void built_wheel_judge(BuiltWheel *wheel, const Recipe *recipe, const Plan *matrix,
                       const char *tests)
{
    GArray *runtimes = wheel->verdicts->runtimes;

    g_array_set_size(runtimes, 0);
    for (guint i = 0; i < matrix->cells->len; i++) {
        const Cell *cell = matrix->cells->pdata[i];
        if (built_wheel_serves(wheel, recipe, cell)) {
            runtimes_add(runtimes, runtime_of_cell(cell));
        }
    }
    verdicts_use_checks(wheel->verdicts, &recipe->verify);
    wheel->verdicts->checks->tests = g_strdup(tests);
    add_up(wheel);
}

void built_wheel_inherit(BuiltWheel *wheel, const Verdicts *earlier)
{
    verdicts_inherit(wheel->verdicts, earlier);
    add_up(wheel);
}

static char *describe_state(const BuiltWheel *wheel)
{
    return state_describe(wheel->state, wheel->summary);
}

char *built_wheel_describe_state(const BuiltWheel *wheel)
{
    g_autofree char *state = describe_state(wheel);
    g_autofree char *kinds = wheel->waived ? g_strjoinv(", ", wheel->waived) : NULL;
    g_autofree char *line = text_one_line(kinds);

    return g_strconcat(state, line ? "; its recipe waives " : NULL, line, NULL);
}

/* An abi3 wheel may come from an older torch than any that has the cell's Python. */
static bool serves_torch(const BuiltWheel *wheel, const Cell *cell)
{
    if (!cell->builder) {
        return !wheel->stable_abi && g_strcmp0(wheel->torch, cell->torch) == 0;
    }
    return wheel->stable_abi && wheel->torch &&
           version_compare(wheel->torch, cell->builder->torch) <= 0;
}

bool built_wheel_serves(const BuiltWheel *wheel, const Recipe *recipe, const Cell *cell)
{
    return g_strcmp0(wheel->recipe, recipe->name) == 0 && g_str_equal(wheel->os, cell->os.name) &&
           serves_torch(wheel, cell) && g_strcmp0(wheel->cuda, cell->cuda) == 0 &&
           targets_equal(wheel->targets, cell->targets) &&
           wheel_name_serves_python(wheel->name, cell->python.name);
}

bool built_wheel_serves_any(const BuiltWheel *wheel, const Recipe *recipe, const Plan *plan)
{
    for (guint i = 0; i < plan->cells->len; i++) {
        if (built_wheel_serves(wheel, recipe, plan->cells->pdata[i])) {
            return true;
        }
    }
    return false;
}

bool built_wheel_is_from(const BuiltWheel *wheel, const char *revision, const Digest *digest)
{
    return g_strcmp0(wheel->revision, revision) == 0 &&
           (!g_str_has_suffix(revision, ".dirty") || !digest ||
            g_strcmp0(wheel->source_sha256, digest->hex) == 0);
}

bool built_wheel_is_of_rebuild(const BuiltWheel *wheel, const Recipe *recipe)
{
    return !recipe->rebuild || g_strcmp0(wheel->name->build, recipe->rebuild) == 0;
}

bool built_wheel_has_patches(const BuiltWheel *wheel, char *const *digests)
{
    return !wheel->patches ||
           g_strv_equal((const char *const *)wheel->patches, (const char *const *)digests);
}

bool built_wheel_has_met_torch(const BuiltWheel *wheel, const Cell *cell)
{
    g_autoptr(GPtrArray) torches = runtimes_torches(wheel->verdicts->runtimes);

    return !cell->builder || words_contain(torches, cell->torch);
}

static void add_channel(GArray *channels, const char *name, const char *cuda, const char *torch)
{
    IndexChannel channel = {g_intern_string(name), g_intern_string(cuda), g_intern_string(torch)};

    g_array_append_val(channels, channel);
}

GArray *built_wheel_channels(const BuiltWheel *wheel)
{
    GArray *channels = g_array_new(FALSE, FALSE, sizeof(IndexChannel));
    g_autoptr(GPtrArray) torches = wheel->stable_abi && wheel->torch
                                       ? runtimes_torches(wheel->verdicts->runtimes)
                                       : words_new();

    add_channel(channels, wheel->channel, wheel->cuda, wheel->torch);
    for (guint i = 0; i < torches->len; i++) {
        const char *torch = torches->pdata[i];
        /* It comes from a record or a manifest, and goes into a path. */
        if (g_regex_match_simple("\\A\\d{1,9}(\\.\\d{1,9}){1,2}\\z", torch, G_REGEX_RAW, 0) &&
            version_compare(torch, wheel->torch) > 0) {
            g_autofree char *start = label_channel(wheel->cuda, torch, NULL);
            g_autofree char *name = g_strconcat(start, strstr(wheel->channel, "/sm"), NULL);
            add_channel(channels, name, wheel->cuda, torch);
        }
    }
    return channels;
}

char *built_wheel_site_path(const BuiltWheel *wheel)
{
    return g_strjoin("/", wheel->channel, wheel->project, wheel->file, NULL);
}

char *built_wheel_requirement(const BuiltWheel *wheel)
{
    return g_strjoin("==", wheel->project, wheel->name->version, NULL);
}
