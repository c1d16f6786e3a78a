#include "wheel/tag.h"

#include "archive/edit.h"
#include "archive/zipwriter.h"
#include "base/asset.h"
#include "base/text.h"
#include "base/words.h"
#include "binary/rpath.h"
#include "compat/pep440.h"
#include "wheel/contents.h"
#include "wheel/inventory.h"
#include "wheel/manylinux.h"
#include "wheel/metadata.h"
#include "wheel/name.h"
#include "wheel/record_file.h"
#include "wheel/requirement.h"

/* The wheel that is being written. */
typedef struct {
    const Inventory *from;
    const char *stem; /* name-version, as its folders begin */
    GArray *items;    /* ZipItem */
    GString *listing;
} Draft;

static void replace_text(char **field, char *text)
{
    g_free(*field);
    *field = text;
}

/* Upstream's own local version gives way to the label. */
static bool relabel(WheelName *name, const char *label, GError **error)
{
    g_autofree char *version = g_strdup_printf("%.*s%s%s", (int)strcspn(name->version, "+"),
                                               name->version, *label ? "+" : "", label);
    char *normal = version_normalize(version);

    if (!normal) {
        return fail(error, STATUS_USAGE,
                    "'%s' is not a version; a label holds letters and digits, parted by dots",
                    version);
    }
    replace_text(&name->version, normal);
    replace_text(&name->project, project_normalize(name->project, '_'));
    return true;
}

static void earn_platform(WheelName *name, const GPtrArray *libraries)
{
    g_autoptr(Manylinux) rules = manylinux_load();
    const Library *first = libraries->len > 0 ? libraries->pdata[0] : NULL;
    g_autofree char *os = wheel_name_os(name);

    if (first && first->format == LIBRARY_ELF &&
        (g_str_has_prefix(os, "linux-") || g_str_equal(os, "any"))) {
        char *earned = manylinux_earned(rules, libraries);
        replace_text(&name->platform, earned ? earned : g_strconcat("linux_", first->cpu, NULL));
    } else if (first && g_str_equal(os, "any") && wheel_platform_of_windows(first->cpu)) {
        replace_text(&name->platform, g_strdup(wheel_platform_of_windows(first->cpu)));
    }
}

/* "==2.11.*" takes 2.11.0a0+git1234 and 2.11.0.dev1 too, and ">=2.11" does not. */
static char *torch_specifier(const Tag *tag)
{
    g_autofree char *series = version_series(tag->torch_version);
    g_autofree char *or_later = g_strconcat(">=", series, NULL);

    if (!tag->stable_abi) {
        return g_strconcat("==", series, ".*", NULL);
    }
    return g_strconcat(or_later, specifier_accepts(or_later, tag->torch_version) ? "" : ".dev0",
                       NULL);
}

static char *pin_torch(const char *metadata, const Tag *tag)
{
    g_auto(GStrv) lines = metadata_fields(metadata, "Requires-Dist");
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_autofree char *specifier = torch_specifier(tag);
    g_autofree char *extras = NULL;

    for (char **line = lines; *line; line++) {
        g_autoptr(Requirement) torch = requirement_parse(*line, "torch");
        if (torch) {
            replace_text(&extras, g_strdup(torch->extras));
        } else {
            g_strv_builder_add(builder, *line);
        }
    }
    g_autofree char *pin = g_strconcat("torch", extras ? extras : "", specifier, NULL);
    g_strv_builder_add(builder, pin);
    g_auto(GStrv) pinned = g_strv_builder_end(builder);
    return metadata_replace(metadata, "Requires-Dist", (const char *const *)pinned);
}

char *tag_requirements(const Tag *tag, const char *metadata)
{
    g_autofree char *pinned = tag->torch_version ? pin_torch(metadata, tag) : g_strdup(metadata);
    g_auto(GStrv) lines = metadata_fields(pinned, "Requires-Dist");
    g_autoptr(GPtrArray) kept = words_new();

    if (!(tag->added && *tag->added) && !(tag->removed && *tag->removed)) {
        return g_steal_pointer(&pinned);
    }
    for (char **line = lines; *line; line++) {
        if (!requirement_is_among(*line, tag->removed)) {
            words_add(kept, *line);
        }
    }
    for (char *const *line = tag->added; line && *line; line++) {
        words_add_once(kept, *line);
    }
    return metadata_replace(pinned, "Requires-Dist", (const char *const *)words_vector(kept));
}

static void add_item(Draft *draft, ZipItem item, const Digest *sha256)
{
    record_file_add(draft->listing, item.name, sha256, item.size);
    g_array_append_val(draft->items, item);
}

/* Takes the name. */
static void add_text(Draft *draft, char *name, const char *text)
{
    Digest sha256 = digest_of_bytes(text, strlen(text));

    add_item(draft, (ZipItem){.name = name, .size = strlen(text), .text = g_strdup(text)}, &sha256);
}

static void add_info(Draft *draft, const char *file, const char *text)
{
    add_text(draft, g_strdup_printf("%s.dist-info/%s", draft->stem, file), text);
}

/* A DLL has no RPATH. Python runs the lines of a .pth file when it starts. */
static void add_dll_folders(Draft *draft, const WheelName *name, char *const *folders)
{
    g_autoptr(GString) lines = g_string_new(NULL);

    for (; folders && *folders; folders++) {
        g_autoptr(GString) line = g_string_new(asset_text("wheel/dll_folder.pth.in"));
        g_string_replace(line, "@FOLDER@", *folders, 0);
        g_string_append(lines, line->str);
    }
    if (lines->len > 0) {
        add_text(draft, g_strconcat(name->project, "-dll-folders.pth", NULL), lines->str);
    }
}

static bool add_metadata(Draft *draft, const WheelName *name, const Tag *tag, GError **error)
{
    g_autofree char *metadata = contents_info(draft->from->zip, "METADATA", error);
    g_autofree char *wheel = metadata ? contents_info(draft->from->zip, "WHEEL", error) : NULL;
    g_auto(GStrv) tags = wheel_name_tags(name);

    if (!wheel) {
        return false;
    }
    replace_text(&metadata, metadata_replace(metadata, "Version", ARGV(name->version)));
    replace_text(&metadata, tag_requirements(tag, metadata));
    replace_text(&wheel, metadata_replace(wheel, "Tag", (const char *const *)tags));
    if (tag->build) {
        replace_text(&wheel, metadata_replace(wheel, "Build", ARGV(tag->build)));
    }
    add_info(draft, "METADATA", metadata);
    add_info(draft, "WHEEL", wheel);
    if (tag->record) {
        g_autofree char *json = json_dumps(tag->record, JSON_INDENT(2) | JSON_SORT_KEYS);
        g_autofree char *text = g_strconcat(json, "\n", NULL);
        add_info(draft, BUILD_RECORD_FILE, text);
    }
    return true;
}

static void add_listing(Draft *draft)
{
    char *name = g_strconcat(draft->stem, ".dist-info/RECORD", NULL);

    record_file_add(draft->listing, name, NULL, 0);
    ZipItem item = {
        .name = name, .size = draft->listing->len, .text = g_strdup(draft->listing->str)};
    g_array_append_val(draft->items, item);
}

/* What follows the dist-info folder in a member's name, or NULL. */
static const char *info_file(const char *member)
{
    const char *suffix = strstr(member, ".dist-info/");

    return suffix && suffix < strchr(member, '/') ? strchr(member, '/') + 1 : NULL;
}

/* NULL for the files that are written anew, and for the signatures that this voids. */
static char *rename_member(const char *member, const char *stem)
{
    const char *info = info_file(member);
    g_autofree char *data = text_match("\\A[^/]+-[^/]+\\.data/((?s:.*))", member);

    if (info) {
        const char *const *stale =
            ARGV("METADATA", "WHEEL", "RECORD", "RECORD.jws", "RECORD.p7s", BUILD_RECORD_FILE);
        return g_strv_contains(stale, info) ? NULL : g_strconcat(stem, ".dist-info/", info, NULL);
    }
    return data ? g_strconcat(stem, ".data/", data, NULL) : g_strdup(member);
}

typedef struct {
    const GPtrArray *edits;
    Hasher *hasher;
} Rehash;

static bool rehash_block(void *block, size_t size, guint64 offset, void *data,
                         G_GNUC_UNUSED GError **error)
{
    const Rehash *rehash = data;

    edits_apply(rehash->edits, offset, block, size);
    hasher_add(rehash->hasher, block, size);
    return true;
}

static bool digest_edited(const ZipItem *item, Digest *sha256, GError **error)
{
    g_autoptr(Hasher) hasher = hasher_new();
    bool ok =
        zipfile_unpack(item->zip, item->index, rehash_block, &(Rehash){item->edits, hasher}, error);

    *sha256 = hasher_finish(hasher);
    return ok;
}

static void item_clear(void *data)
{
    ZipItem *item = data;

    g_free(item->name);
    g_free(item->text);
}

static bool add_member(Draft *draft, const WheelMember *member, const Job *job, GError **error)
{
    const char *rpath = member->library ? rpath_find_absolute(member->library) : NULL;
    Digest sha256 = member->sha256;
    ZipItem item = {.name = rename_member(member->entry.name, draft->stem),
                    .size = member->entry.size,
                    .executable = member->entry.executable,
                    .zip = draft->from->zip,
                    .index = member->index};

    if (!item.name) {
        return true;
    }
    if (rpath) {
        g_autofree char *line =
            g_strdup_printf("taking %s out of the RPATH of %s", rpath, item.name);
        g_autofree char *safe = text_one_line(line);
        job_log(job, "%s", safe);
        item.edits = member->library->rpath_edits;
        if (!digest_edited(&item, &sha256, error)) {
            item_clear(&item);
            return false;
        }
    }
    add_item(draft, item, &sha256);
    return true;
}

/* By name, with the dist-info folder last. */
static int compare_members(const void *a, const void *b)
{
    const char *left = ((const WheelMember *)a)->entry.name;
    const char *right = ((const WheelMember *)b)->entry.name;
    int places = (info_file(left) != NULL) - (info_file(right) != NULL);

    return places != 0 ? places : strcmp(left, right);
}

char *wheel_tag(const char *wheel, const Tag *tag, const char *folder, const Job *job,
                GError **error)
{
    g_autoptr(WheelName) name = wheel_name_parse(wheel, error);
    g_autoptr(Inventory) from =
        name ? inventory_take_without(wheel, tag->exclude, READ_TARGETS, error) : NULL;

    if (!from || !relabel(name, tag->label ? tag->label : "", error)) {
        return NULL;
    }
    if (tag->build) {
        replace_text(&name->build, g_strdup(tag->build));
    }
    if (tag->required) {
        libraries_assume(from->libraries, tag->required);
    }
    earn_platform(name, from->libraries);

    g_autofree char *stem = g_strconcat(name->project, "-", name->version, NULL);
    g_autoptr(GArray) items = g_array_new(FALSE, FALSE, sizeof(ZipItem));
    g_autoptr(GString) listing = g_string_new(NULL);
    Draft draft = {from, stem, items, listing};
    g_array_set_clear_func(items, item_clear);
    g_array_sort(from->members, compare_members);
    for (guint i = 0; i < from->members->len; i++) {
        if (!add_member(&draft, &g_array_index(from->members, WheelMember, i), job, error)) {
            return NULL;
        }
    }
    add_dll_folders(&draft, name, tag->dll_folders);
    if (!add_metadata(&draft, name, tag, error)) {
        return NULL;
    }
    add_listing(&draft);

    g_autofree char *file = wheel_name_format(name);
    g_autofree char *path = g_build_filename(folder, file, NULL);
    return zip_write(path, items, job, error) ? g_steal_pointer(&path) : NULL;
}
