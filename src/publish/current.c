#include "publish/current.h"

#include "io/files.h"
#include "source/source.h"

Current *current_find(const Recipe *recipe, const char *cache, const char *out, bool download,
                      const Job *job, GError **error)
{
    const SourceSpec *spec = &recipe->source;
    g_autoptr(Current) current = g_new0(Current, 1);
    bool here = (spec->kind == SOURCE_PATH && path_is_folder(spec->location)) ||
                (spec->kind == SOURCE_ARCHIVE && path_is_file(spec->location));

    current->recipe = recipe;
    current->revision = source_pinned_revision(spec);
    current->commit = current->revision ? g_strdup(spec->commit) : NULL;
    if (current->revision || !(here || download)) {
        return g_steal_pointer(&current);
    }
    g_autoptr(Source) source = source_fetch_for(spec, cache, out, false, job, error);
    if (!source) {
        return NULL;
    }
    current->revision = g_strdup(source->revision);
    current->commit = g_strdup(source->commit);
    current->digest = source->digest;
    return g_steal_pointer(&current);
}

void current_free(Current *current)
{
    g_free(current->revision);
    g_free(current->commit);
    g_free(current);
}

char *current_label(const Current *current, const Cell *cell)
{
    return cell_label(cell, current->recipe, current->revision, current->commit);
}

static bool judge_for_cell(const Current *current, const Cell *cell, const BuiltWheel *wheel,
                           WheelAge *age, GError **error)
{
    const Digest *digest = *current->digest.hex ? &current->digest : NULL;

    if (!built_wheel_is_from(wheel, current->revision, digest) ||
        (current->without_git && wheel->source_sha256 &&
         !g_str_equal(wheel->source_sha256, current->digest.hex))) {
        *age = MIN(*age, WHEEL_OTHER_SOURCE);
        return true;
    }
    g_autoptr(json_t) listed = source_patch_digests(current->recipe, cell, current->commit, error);
    g_auto(GStrv) patches = build_record_patch_digests(listed);
    g_autofree char *label = current_label(current, cell);
    WheelAge found = !built_wheel_has_patches(wheel, patches) ? WHEEL_OTHER_PATCHES
                     : !g_str_equal(wheel->name->label ?: "", label) ? WHEEL_OTHER_LABEL
                     : !built_wheel_is_of_rebuild(wheel, current->recipe) ? WHEEL_OTHER_BUILD
                                                                          : WHEEL_CURRENT;
    *age = MIN(*age, found);
    return listed != NULL;
}

bool current_judge(const Current *current, const Plan *matrix, const BuiltWheel *wheel,
                   WheelAge *age, GError **error)
{
    *age = WHEEL_OTHER_CELL;
    for (guint i = 0; *age != WHEEL_CURRENT && i < matrix->cells->len; i++) {
        const Cell *cell = matrix->cells->pdata[i];
        if (built_wheel_serves(wheel, current->recipe, cell) &&
            !judge_for_cell(current, cell_builder(cell), wheel, age, error)) {
            return false;
        }
    }
    return true;
}

char *current_explain(const Current *current, WheelAge age)
{
    switch (age) {
    case WHEEL_OTHER_BUILD:
        return g_strdup_printf("is not rebuild %s", current->recipe->rebuild);
    case WHEEL_OTHER_LABEL:
        return g_strdup("has another label than the recipe gives it now");
    case WHEEL_OTHER_PATCHES:
        return g_strdup("was built with other patches than the recipe has now");
    case WHEEL_OTHER_SOURCE:
        return g_strdup_printf("was built from another source than %s as it is now",
                               current->revision);
    default:
        return g_strdup_printf("belongs to none of these cells at %s", current->revision);
    }
}
