#include "index/simple.h"

#include "index/channels.h"
#include "index/html.h"

static void append_attribute(GString *html, const char *name, const char *prefix, const char *value)
{
    if (value) {
        html_append(html, " %s=\"%s%s\"", name, prefix, value);
    }
}

/* From the listing's folder to a wheel that the site holds. */
static char *relative_link(const Listing *listing, const BuiltWheel *wheel)
{
    g_autofree char *path = built_wheel_site_path(wheel);

    if (g_str_equal(listing->channel, wheel->channel)) {
        return g_uri_escape_string(wheel->file, NULL, FALSE);
    }
    GString *link = g_string_new("../../");
    for (const char *slash = listing->channel; (slash = strchr(slash, '/')); slash++) {
        g_string_append(link, "../");
    }
    return g_string_free(g_string_append_uri_escaped(link, path, "/", FALSE), FALSE);
}

static void append_wheel(GString *html, const Listing *listing, const BuiltWheel *wheel)
{
    const char *file = wheel->file;
    const char *metadata = wheel->metadata_sha256;
    g_autofree char *link = wheel->url ? g_strdup(wheel->url) : relative_link(listing, wheel);

    html_append(html, "<a href=\"%s#sha256=%s\"", link, wheel->sha256.hex);
    append_attribute(html, "data-requires-python", "", wheel->requires_python);
    append_attribute(html, "data-core-metadata", "sha256=", metadata);
    append_attribute(html, "data-dist-info-metadata", "sha256=", metadata);
    append_attribute(html, "data-yanked", "", wheel->yanked);
    html_append(html, ">%s</a><br>\n", file);
}

static void links_free(void *links)
{
    g_string_free(links, TRUE);
}

static GHashTable *links_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, links_free);
}

static GString *links_of(GHashTable *folders, const char *folder)
{
    if (!g_hash_table_contains(folders, folder)) {
        g_hash_table_insert(folders, g_strdup(folder), g_string_new(NULL));
    }
    return g_hash_table_lookup(folders, folder);
}

static bool add_pages(GHashTable *pages, GHashTable *folders, GError **error)
{
    GHashTableIter iterator;
    void *folder;
    void *links;

    g_hash_table_iter_init(&iterator, folders);
    while (g_hash_table_iter_next(&iterator, &folder, &links)) {
        g_autofree char *title = g_markup_escape_text(folder, -1);
        g_autofree char *html =
            html_fill("index/simple.html", ARGV("TITLE", title, "LINKS", ((GString *)links)->str));
        if (g_hash_table_contains(pages, folder)) {
            return fail(error, STATUS_FAILED, "%s would be both a project and a channel", title);
        }
        g_hash_table_insert(pages, g_strdup(folder), g_steal_pointer(&html));
    }
    return true;
}

GHashTable *simple_pages(const GPtrArray *wheels, GError **error)
{
    g_autoptr(GPtrArray) listings = channels_list(wheels);
    g_autoptr(GHashTable) projects = links_new();
    g_autoptr(GHashTable) channels = links_new();
    g_autoptr(GHashTable) pages = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);

    for (guint i = 0; i < listings->len; i++) {
        const Listing *listing = listings->pdata[i];
        const char *project = listing->project;
        g_autofree char *folder = g_strjoin("/", listing->channel, project, NULL);
        html_append(links_of(channels, listing->channel), "<a href=\"%s/\">%s</a><br>\n", project,
                    project);
        for (guint j = 0; j < listing->wheels->len; j++) {
            const BuiltWheel *wheel = listing->wheels->pdata[j];
            if (!wheel->hides_rebuild) {
                append_wheel(links_of(projects, folder), listing, wheel);
            }
        }
    }
    return add_pages(pages, projects, error) && add_pages(pages, channels, error)
               ? g_steal_pointer(&pages)
               : NULL;
}
