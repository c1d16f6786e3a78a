#include "build/finish.h"

#include "audit/audit.h"
#include "base/text.h"
#include "base/words.h"
#include "compile/linked.h"
#include "plan/cell_settings.h"
#include "protocol/inputs.h"
#include "repair/repair.h"
#include "wheel/contents.h"
#include "wheel/requirement.h"
#include "wheel/tag.h"

static bool excludes_something(const ZipFile *zip, char *glob)
{
    for (guint i = 0; i < zipfile_count(zip); i++) {
        if (member_is_excluded(zipfile_entry(zip, i).name, (char *[]){glob, NULL})) {
            return true;
        }
    }
    return false;
}

static void warn_of_idle_entries(const Attempt *attempt, const ZipFile *zip, const char *metadata)
{
    const WheelSpec *spec = &attempt->run->recipe->wheel;

    for (char **glob = spec->exclude; *glob; glob++) {
        if (!excludes_something(zip, *glob)) {
            job_say(attempt->job, "warning: wheel.exclude: no file of the wheel matches %s", *glob);
        }
    }
    for (char **name = spec->removed; *name; name++) {
        g_autofree char *project = project_normalize(*name, '-');
        g_autofree char *line = requirement_find(metadata, project);
        if (!line && !g_str_equal(project, "torch")) {
            job_say(attempt->job, "warning: wheel.requires.remove: the wheel does not require %s",
                    *name);
        }
    }
}

/* The stored wheel is out of date once a bundled library changes. One that the repair left
 * unfinished is not stored, so that the next run tries again. */
static void add_inputs(Attempt *attempt, const Repair *repair)
{
    g_autoptr(Roots) roots = cell_build_roots(&attempt->build);
    g_autofree char *known = g_steal_pointer(&attempt->inputs);

    if (!known || !repair->complete) {
        return;
    }
    GString *inputs = g_string_new(NULL);
    for (guint i = 0; i < repair->copied->len; i++) {
        g_autofree char *name = roots_stable(roots, repair->copied->pdata[i]);
        if (!path_below(repair->copied->pdata[i], attempt->folder)) {
            inputs_add(inputs,
                       input_observe(&(Files){roots, attempt->machine->digests}, INPUT_FILE, name));
        }
    }
    g_string_append(inputs, known);
    attempt->inputs = g_string_free(inputs, FALSE);
}

static bool run_repair(Attempt *attempt, Repair *repair, const RemedyInputs *wheel, GError **error)
{
    g_auto(GStrv) linked = linked_libraries(&attempt->build);
    g_auto(GStrv) folders = linked_search_path(&attempt->build);
    g_autoptr(Lease) lease =
        lease_new(attempt->machine->services.scheduler, &attempt->work->client.tenant,
                  (Cost){0, repair_memory(repair)}, 0);
    RepairInputs inputs = {*wheel, &attempt->machine->options->toolchain, linked, folders,
                           attempt->folder};

    if (!lease_wait(lease, error) || !repair_run(repair, &inputs, attempt->job, error)) {
        return false;
    }
    add_inputs(attempt, repair);
    return true;
}

/* The findings are of the tagged wheel, so it is written again to take them. */
static char *tag_with_waivers(const Attempt *attempt, const char *wheel, const Tag *tag,
                              json_t *record, GError **error)
{
    const Recipe *recipe = attempt->run->recipe;
    g_autofree char *tagged = wheel_tag(wheel, tag, attempt->folder, attempt->job, error);
    AuditOptions options = {.torch_folder = attempt->environment->torch_folder,
                            .compat = recipe->compat};

    if (!tagged || !*recipe->wheel.allow) {
        return g_steal_pointer(&tagged);
    }
    g_autoptr(Audit) audit = wheel_audit(tagged, &options, error);
    if (!audit || audit->findings.waived->len == 0) {
        return audit ? g_steal_pointer(&tagged) : NULL;
    }
    for (guint i = 0; i < audit->findings.waived->len; i++) {
        const Finding *finding = audit->findings.waived->pdata[i];
        job_say(attempt->job, "audit.allow waives %s: %s", finding->kind, finding->message);
    }
    json_object_set_new(record, "waived", findings_to_json(audit->findings.waived));
    g_clear_pointer(&audit, audit_free);
    return wheel_tag(wheel, tag, attempt->folder, attempt->job, error);
}

static void add_requirements(GPtrArray *added, const GPtrArray *needed, char *const *removed)
{
    for (guint i = 0; i < needed->len; i++) {
        if (!requirement_is_among(needed->pdata[i], removed)) {
            words_add_once(added, needed->pdata[i]);
        }
    }
}

char *finish_wheel(Attempt *attempt, const char *built, const char *label, json_t *record,
                   GError **error)
{
    const WheelSpec *spec = &attempt->run->recipe->wheel;
    g_auto(GStrv) own = cell_added_requirements(attempt->work->cell, attempt->run->recipe);
    Tag tag = {label,
               attempt->environment->torch_version,
               record,
               .exclude = spec->exclude,
               .added = own,
               .removed = spec->removed,
               .build = attempt->run->recipe->rebuild,
               .stable_abi = attempt->work->cell->builder != NULL};
    g_autofree char *upstream = wheel_read_info(built, "METADATA", error);
    g_autofree char *metadata = upstream ? tag_requirements(&tag, upstream) : NULL;
    RemedyInputs inputs = {spec, attempt->work->cell, attempt->environment, metadata};
    g_autoptr(Repair) repair = metadata ? repair_new(built, &inputs, error) : NULL;
    g_autoptr(GPtrArray) added = words_new();

    if (!repair) {
        return NULL;
    }
    warn_of_idle_entries(attempt, repair->contents->zip, upstream);
    for (guint i = 0; spec->bundle && i < repair->remedies->left_out->len; i++) {
        job_say(attempt->job, "warning: users must supply %s: no wheel of NVIDIA's is known for it",
                (char *)repair->remedies->left_out->pdata[i]);
    }
    if (repair_memory(repair) > 0 && !run_repair(attempt, repair, &inputs, error)) {
        return NULL;
    }
    json_t *libraries = repair_to_json(repair);
    if (libraries) {
        json_object_set_new(record, "libraries", libraries);
    }
    words_add_all(added, own);
    add_requirements(added, repair->remedies->requirements, spec->removed);
    tag.added = words_vector(added);
    tag.required = words_vector(repair->remedies->required);
    tag.dll_folders = words_vector(repair->remedies->dll_folders);
    return tag_with_waivers(attempt, repair->wheel, &tag, record, error);
}
