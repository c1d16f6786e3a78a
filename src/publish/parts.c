#include "publish/parts.h"

#include "base/words.h"
#include "publish/notes.h"
#include "publish/upload.h"

typedef struct {
    char *tag;
    ReleaseOptions options;
    Release *release;
    Notes *notes;
    size_t assets; /* with those that it has been given */
    Uploads *uploads;
    GPtrArray *arrived;
} Part;

struct Parts {
    GitHub *github;
    const ReleaseOptions *options;
    const char *scratch;
    const Job *job;
    GPtrArray *list; /* Part */
};

static void part_free(void *data)
{
    Part *part = data;

    g_clear_pointer(&part->release, release_free);
    g_clear_pointer(&part->notes, notes_free);
    g_clear_pointer(&part->uploads, uploads_free);
    g_clear_pointer(&part->arrived, g_ptr_array_unref);
    g_free(part->tag);
    g_free(part);
}

/* A further tag only holds files. It starts with a word of its own, so that no workflow takes it
 * for a version, and has no target, which GitHub might refuse. */
static Part *open_next(Parts *parts, GError **error)
{
    const ReleaseOptions *first = parts->options;
    guint number = parts->list->len + 1;
    Part *part = g_new0(Part, 1);

    g_ptr_array_add(parts->list, part);
    part->options = *first;
    if (number > 1) {
        part->tag = g_strdup_printf("part%u-of-%s", number, first->tag);
        part->options =
            (ReleaseOptions){.tag = part->tag, .prerelease = first->prerelease, .aside = true};
    }
    part->release = release_open(parts->github, &part->options, parts->scratch, error);
    if (!part->release) {
        return NULL;
    }
    part->notes = notes_read(json_text(part->release->json, "body"));
    part->assets = json_object_size(part->release->assets);
    part->uploads = uploads_new(parts->job);
    return part;
}

Parts *parts_open(GitHub *github, const ReleaseOptions *options, const char *scratch,
                  const Job *job, GError **error)
{
    g_autoptr(Parts) parts = g_new(Parts, 1);
    const Part *last;

    *parts = (Parts){github, options, scratch, job, g_ptr_array_new_with_free_func(part_free)};
    do {
        last = open_next(parts, error);
    } while (last && last->release->json);
    return last ? g_steal_pointer(&parts) : NULL;
}

void parts_free(Parts *parts)
{
    g_ptr_array_unref(parts->list);
    g_free(parts);
}

Release *parts_first(const Parts *parts)
{
    return ((Part *)parts->list->pdata[0])->release;
}

GStrv parts_files(const Parts *parts)
{
    g_autoptr(GPtrArray) all = words_new();

    for (guint i = 0; i < parts->list->len; i++) {
        g_auto(GStrv) files = release_files(((Part *)parts->list->pdata[i])->release);
        words_add_all(all, files);
    }
    return g_strdupv(words_vector(all));
}

static Part *find_holder(const Parts *parts, const BuiltWheel *wheel)
{
    for (guint i = 0; i < parts->list->len; i++) {
        Part *part = parts->list->pdata[i];
        if (json_object_get(part->release->assets, wheel->file)) {
            return part;
        }
    }
    return NULL;
}

/* An immutable release is never passed over: what it lacks belongs under a new tag. */
static bool reserve(Part *part, const BuiltWheel *wheel)
{
    bool must = wheel->state == STATE_FAILED || part->assets == 0 ||
                json_flag(part->release->json, "immutable");
    bool fits = part->assets + 2 <= RELEASE_MOST_ASSETS && notes_reserve(part->notes, wheel);

    part->assets += must || fits ? 2 : 0;
    return must || fits;
}

static Part *find_room(Parts *parts, const BuiltWheel *wheel, GError **error)
{
    for (guint i = 0;; i++) {
        Part *part = i < parts->list->len ? parts->list->pdata[i] : open_next(parts, error);
        if (!part || reserve(part, wheel)) {
            return part;
        }
    }
}

/* A run that was cut off may have left a wheel without its metadata file. */
static bool assign_held(const Parts *parts, Coverage *coverage, GError **error)
{
    for (guint i = 0; i < coverage->wheels->len; i++) {
        BuiltWheel *wheel = coverage->wheels->pdata[i];
        g_autofree char *metadata = g_strconcat(wheel->file, ".metadata", NULL);
        Part *part = find_holder(parts, wheel);
        if (part) {
            part->assets += !json_object_get(part->release->assets, metadata);
            if (!uploads_add(part->uploads, coverage, wheel, error)) {
                return false;
            }
        }
    }
    return true;
}

static bool assign_new(Parts *parts, Coverage *coverage, GError **error)
{
    for (guint i = 0; i < coverage->wheels->len; i++) {
        BuiltWheel *wheel = coverage->wheels->pdata[i];
        if (!find_holder(parts, wheel)) {
            const Part *part = find_room(parts, wheel, error);
            if (!part || !uploads_add(part->uploads, coverage, wheel, error)) {
                return false;
            }
        }
    }
    return true;
}

bool parts_assign(Parts *parts, const GPtrArray *coverages, GError **error)
{
    bool well = true;

    for (guint i = 0; well && i < coverages->len; i++) {
        well = assign_held(parts, coverages->pdata[i], error);
    }
    for (guint i = 0; well && i < coverages->len; i++) {
        well = assign_new(parts, coverages->pdata[i], error);
    }
    for (guint i = 0; well && parts->github && i < parts->list->len; i++) {
        const Part *part = parts->list->pdata[i];
        well = uploads_check(part->uploads, part->release, coverages, error);
    }
    return well;
}

void parts_rehearse(const Parts *parts)
{
    for (guint i = 0; i < parts->list->len; i++) {
        uploads_rehearse(((Part *)parts->list->pdata[i])->uploads);
    }
}

GPtrArray *parts_send(Parts *parts, bool publish, GError **error)
{
    g_autoptr(GPtrArray) public = built_wheels_new();

    for (guint i = 0; i < parts->list->len; i++) {
        Part *part = parts->list->pdata[i];
        part->arrived = uploads_send(part->uploads, part->release, error);
        if (!part->arrived) {
            return NULL;
        }
    }
    for (guint i = parts->list->len; i-- > 0;) {
        Part *part = parts->list->pdata[i];
        if (part->release->json && !uploads_finish(part->release, part->arrived, publish, error)) {
            return NULL;
        }
        if (release_is_public(part->release)) {
            g_ptr_array_extend_and_steal(public, g_steal_pointer(&part->arrived));
        }
    }
    return g_steal_pointer(&public);
}

char *parts_describe(const Parts *parts)
{
    GString *text = g_string_new(NULL);

    for (guint i = 0; i < parts->list->len; i++) {
        const Release *release = ((Part *)parts->list->pdata[i])->release;
        const char *url = json_text(release->json, "html_url");
        if (release->json) {
            g_string_append_printf(
                text, "%s%s %s: %s", text->len ? "\n" : "", release->options->tag,
                release_is_public(release) ? "is published" : "is still a draft", url ? url : "");
        }
    }
    if (text->len == 0) {
        g_string_append(text, "No wheel passed, so no release was made.");
    }
    return g_string_free(text, FALSE);
}
