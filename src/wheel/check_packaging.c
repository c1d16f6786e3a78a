#include "wheel/checks.h"

#include "base/job.h"
#include "base/text.h"
#include "wheel/listing.h"
#include "wheel/metadata.h"
#include "wheel/requirement.h"

#define RELEASE_ASSET_LIMIT (2 * GIB)
/* A compressed set of tags expands to the cube of its length. */
#define EXPANDED_WHEEL_FILE_LIMIT 512

static bool same_project(const char *a, const char *b)
{
    g_autofree char *left = project_normalize(a, '-');
    g_autofree char *right = project_normalize(b, '-');

    return g_str_equal(left, right);
}

static bool same_version(const char *a, const char *b)
{
    g_autofree char *left = version_normalize(a);
    g_autofree char *right = version_normalize(b);

    return left && g_strcmp0(left, right) == 0;
}

static void check_metadata(const Evidence *evidence, Findings *findings)
{
    const WheelName *name = evidence->name;
    g_autofree char *project = metadata_field(evidence->metadata, "Name");
    g_autofree char *version = metadata_field(evidence->metadata, "Version");

    if (!project || !same_project(project, name->project)) {
        findings_add(findings, FAULT, "metadata", "the file name says %s, but METADATA names %s",
                     name->project, project ? project : "no project");
    }
    if (!version || !same_version(version, name->version)) {
        findings_add(findings, FAULT, "metadata",
                     "the file name says version %s, but METADATA says %s, so pip discards the "
                     "wheel when an index serves it",
                     name->version, version ? version : "none");
    }
}

static void check_info_folder(const Evidence *evidence, Findings *findings)
{
    const WheelName *name = evidence->name;
    g_autofree char *project = text_match("\\A(.*)-[^-]*\\.dist-info", evidence->info_folder);
    g_autofree char *version = text_match("-([^-]*)\\.dist-info\\z", evidence->info_folder);

    if (!project || !version || !same_project(project, name->project) ||
        !same_version(version, name->version)) {
        findings_add(findings, FAULT, "metadata", "the folder %s should be %s-%s.dist-info",
                     evidence->info_folder, name->project, name->version);
    }
}

static char *join_sorted(GStrv tags)
{
    qsort(tags, g_strv_length(tags), sizeof *tags, text_compare_indirect);
    return g_strjoinv(", ", tags);
}

/* Some builders write a compressed set of tags on one line. */
static GStrv listed_tags(const char *wheel_file)
{
    g_auto(GStrv) lines = metadata_fields(wheel_file, "Tag");
    g_autoptr(GStrvBuilder) tags = g_strv_builder_new();
    bool small = strlen(wheel_file) <= EXPANDED_WHEEL_FILE_LIMIT;

    for (char **line = lines; *line; line++) {
        g_auto(GStrv) parts = g_strsplit(*line, "-", 3);
        if (g_strv_length(parts) < 3 || !small) {
            g_strv_builder_add(tags, *line);
            continue;
        }
        WheelName name = {.python = parts[0], .abi = parts[1], .platform = parts[2]};
        g_auto(GStrv) expanded = wheel_name_tags(&name);
        g_strv_builder_addv(tags, (const char **)expanded);
    }
    return g_strv_builder_end(tags);
}

static void check_wheel_file(const Evidence *evidence, Findings *findings)
{
    g_auto(GStrv) named_tags = wheel_name_tags(evidence->name);
    g_auto(GStrv) tags = listed_tags(evidence->wheel_file);
    g_autofree char *named = join_sorted(named_tags);
    g_autofree char *listed = join_sorted(tags);
    g_autofree char *format = metadata_field(evidence->wheel_file, "Wheel-Version");
    g_autofree char *build = metadata_field(evidence->wheel_file, "Build");

    if (!format || !g_str_has_prefix(format, "1.")) {
        findings_add(findings, FAULT, "wheel-file", "WHEEL lacks a Wheel-Version of 1.x");
    }
    if (!g_str_equal(named, listed)) {
        findings_add(findings, FAULT, "wheel-file", "the file name's tags are %s, but WHEEL has %s",
                     named, *listed ? listed : "none");
    }
    /* Installers take the build tag from the file name alone. */
    if (g_strcmp0(build, evidence->name->build) != 0) {
        findings_add(findings, evidence->record ? FAULT : NOTE, "wheel-file",
                     "the file name's build tag is %s, but WHEEL has %s",
                     evidence->name->build ? evidence->name->build : "none",
                     build ? build : "none");
    }
}

static void check_row(const Member *member, char **row, Findings *findings)
{
    g_autofree char *hash = listing_hash(&member->sha256);
    const char *listed = row[1] ? row[1] : "";
    const char *size = row[1] && row[2] ? row[2] : "";

    if (g_str_has_prefix(listed, "sha384=") || g_str_has_prefix(listed, "sha512=")) {
        findings_add(findings, NOTE, "record",
                     "only the size of %s was checked, as RECORD uses %.6s", row[0], listed);
    } else if (!g_str_has_prefix(listed, hash) ||
               !g_strv_contains(ARGV("", "="), listed + strlen(hash))) {
        findings_add(findings, FAULT, "record", "%s does not have the SHA-256 that RECORD lists",
                     row[0]);
        return;
    }
    if (*size && g_ascii_strtoull(size, NULL, 10) != member->entry.size) {
        findings_add(findings, FAULT, "record", "%s does not have the size that RECORD lists",
                     row[0]);
    }
}

static bool is_listing_or_signature(const Evidence *evidence, const char *member)
{
    return g_str_has_prefix(member, evidence->info_folder) &&
           g_strv_contains(ARGV("/RECORD", "/RECORD.jws", "/RECORD.p7s"),
                           member + strlen(evidence->info_folder));
}

static void check_listing(const Evidence *evidence, Findings *findings)
{
    g_autoptr(GPtrArray) rows = listing_parse(evidence->listing);
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    const GArray *members = evidence->inventory->members;

    for (guint i = 0; i < rows->len; i++) {
        char **row = rows->pdata[i];
        g_hash_table_insert(by_name, row[0], row);
        if (zipfile_find(evidence->inventory->zip, row[0]) < 0) {
            findings_add(findings, FAULT, "record", "RECORD lists %s, which the wheel lacks",
                         row[0]);
        }
    }
    for (guint i = 0; i < members->len; i++) {
        const Member *member = &g_array_index(members, Member, i);
        char **row = g_hash_table_lookup(by_name, member->entry.name);
        if (is_listing_or_signature(evidence, member->entry.name)) {
            continue;
        }
        if (row) {
            check_row(member, row, findings);
        } else {
            findings_add(findings, FAULT, "record", "RECORD does not list %s", member->entry.name);
        }
    }
}

static void check_paths(const Evidence *evidence, Findings *findings)
{
    g_autoptr(GRegex) escaping =
        g_regex_new("^([/\\\\]|\\w:)|(^|[/\\\\])\\.\\.([/\\\\]|$)", G_REGEX_RAW, 0, NULL);
    g_autoptr(GRegex) data = g_regex_new("^[^/]+-[^/]+\\.data/", G_REGEX_RAW, 0, NULL);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    int stem = (int)(strlen(evidence->info_folder) - strlen(".dist-info"));
    g_autofree char *data_folder = g_strdup_printf("%.*s.data/", stem, evidence->info_folder);

    for (guint i = 0; i < evidence->inventory->members->len; i++) {
        const char *path = g_array_index(evidence->inventory->members, Member, i).entry.name;
        if (g_regex_match(escaping, path, 0, NULL)) {
            findings_add(findings, FAULT, "path", "%s leads out of the installation folder", path);
        }
        if (!g_hash_table_add(seen, (char *)path)) {
            findings_add(findings, FAULT, "path", "the wheel holds %s twice", path);
        }
        if (g_regex_match(data, path, 0, NULL) && !g_str_has_prefix(path, data_folder)) {
            findings_add(findings, FAULT, "metadata", "%s should be under %s", path, data_folder);
        }
    }
}

static bool holds_module(const Evidence *evidence, const char *module)
{
    g_autofree char *path = g_strdelimit(g_strdup(module), ".", '/');
    g_autofree char *escaped = g_regex_escape_string(path, -1);
    g_autofree char *pattern = g_strconcat("^([^/]+\\.data/\\w+lib/)?", escaped,
                                           "(/|\\.pyc?$|(\\.[^/]+)?\\.(so|pyd|dll)$)", NULL);
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    const GArray *members = evidence->inventory->members;

    for (guint i = 0; i < members->len; i++) {
        const char *member = g_array_index(members, Member, i).entry.name;
        if (g_regex_match(regex, member, 0, NULL) || g_str_equal(member, module)) {
            return true;
        }
    }
    return false;
}

void check_packaging(const Evidence *evidence, char *const *modules, Findings *findings)
{
    check_info_folder(evidence, findings);
    check_paths(evidence, findings);
    if (evidence->metadata) {
        check_metadata(evidence, findings);
    } else {
        findings_add(findings, FAULT, "metadata", "the wheel has no METADATA file");
    }
    if (evidence->wheel_file) {
        check_wheel_file(evidence, findings);
    } else {
        findings_add(findings, FAULT, "wheel-file", "the wheel has no WHEEL file");
    }
    if (evidence->listing) {
        check_listing(evidence, findings);
    } else {
        findings_add(findings, FAULT, "record", "the wheel has no RECORD file");
    }
    for (; modules && *modules; modules++) {
        if (!holds_module(evidence, *modules)) {
            findings_add(findings, FAULT, "module",
                         "the wheel lacks the module %s; see whether upstream's build left it out",
                         *modules);
        }
    }
    if (evidence->size >= RELEASE_ASSET_LIMIT) {
        findings_add(
            findings, NOTE, "size",
            "at 2 GiB or more it is too large for a GitHub release; give it fewer targets");
    }
}
