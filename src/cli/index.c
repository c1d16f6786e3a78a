#include "cli/command.h"
#include "os/process.h"
#include "publish/entry.h"
#include "publish/site.h"

typedef struct {
    char *out, *base_url, *previous, *title;
    GStrv drop;
    gboolean published, metadata;
} Flags;

static void flags_clear(Flags *flags)
{
    g_free(flags->out);
    g_free(flags->base_url);
    g_free(flags->previous);
    g_free(flags->title);
    g_strfreev(flags->drop);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Flags, flags_clear)

static bool check_flags(const Flags *flags, GError **error)
{
    if (!flags->out || !*flags->out) {
        return fail(error, STATUS_USAGE, "name the site's folder with --out");
    }
    if (flags->published && flags->base_url) {
        return fail(error, STATUS_USAGE, "--published links to the release; leave out --base-url");
    }
    if (flags->metadata && !flags->base_url) {
        return fail(error, STATUS_USAGE, "--metadata goes with --base-url");
    }
    if (flags->base_url && !g_regex_match_simple("\\A(https?://[^/?#@]+|file://)(/[^?#]*)?\\z",
                                                 flags->base_url, G_REGEX_CASELESS, 0)) {
        return fail(error, STATUS_USAGE,
                    "--base-url takes the public address of a folder, such as "
                    "https://example.org/wheels/, without password, query or fragment");
    }
    return true;
}

static void print_summary(const char *site, const json_t *wheels)
{
    g_autoptr(json_t) channels = json_object();
    guint yanked = 0;
    guint bare = 0;
    size_t i;
    const char *channel;
    json_t *item;

    json_array_foreach (wheels, i, item) {
        channel = json_text(item, "channel");
        json_object_set_new(channels, channel, json_integer(json_int(channels, channel) + 1));
        yanked += json_text(item, "yanked") != NULL;
        bare += json_text(item, "metadata_sha256") == NULL;
    }
    json_object_foreach (channels, channel, item) {
        printf("%6" JSON_INTEGER_FORMAT "  %s/\n", json_integer_value(item), channel);
    }
    printf("%s lists %zu wheel%s, %u yanked\n", site, json_array_size(wheels),
           json_array_size(wheels) == 1 ? "" : "s", yanked);
    if (bare) {
        printf("Wheels without a metadata file: %u. --metadata writes them, for you to upload "
               "beside the wheels.\n",
               bare);
    }
}

Status command_index(char **argv, GError **error)
{
    g_auto(Flags) flags = {0};
    const GOptionEntry options[] = {
        {"out", 0, 0, G_OPTION_ARG_FILENAME, &flags.out, "The site's folder", "SITE"},
        {"published", 0, 0, G_OPTION_ARG_NONE, &flags.published,
         "List what `publish` uploaded from DIR, linked to the release", NULL},
        {"base-url", 0, 0, G_OPTION_ARG_STRING, &flags.base_url,
         "Link to the wheels at this address, and do not copy them", "URL"},
        {"metadata", 0, 0, G_OPTION_ARG_NONE, &flags.metadata,
         "With --base-url: write a metadata file beside each wheel", NULL},
        {"previous", 0, 0, G_OPTION_ARG_FILENAME, &flags.previous,
         "Keep what this site lists (an address or a folder)", "INDEX"},
        {"drop", 0, 0, G_OPTION_ARG_STRING_ARRAY, &flags.drop,
         "Forget earlier wheels with such a file name", "GLOB"},
        {"title", 0, 0, G_OPTION_ARG_STRING, &flags.title, "The front page's heading", "TEXT"},
        G_OPTION_ENTRY_NULL,
    };
    const Usage usage = {"DIR", "Writes static pip indexes, one per channel, and a front page.",
                         options, 1, 1};
    g_auto(GStrv) operands = command_parse(argv, &usage, error);
    guint left_out = 0;

    if (!operands || !check_flags(&flags, error)) {
        return STATUS_USAGE;
    }
    const SiteOptions site = {.folder = flags.out,
                              .wheels = operands[0],
                              .published = flags.published,
                              .base_url = flags.base_url,
                              .write_metadata = flags.metadata,
                              .previous = flags.previous && *flags.previous ? flags.previous : NULL,
                              .drop = flags.drop,
                              .title = flags.title};
    os_catch_interrupts();
    g_autoptr(json_t) wheels = site_write(&site, &left_out, &(Job){0}, error);
    if (!wheels) {
        return STATUS_FAILED;
    }
    print_summary(flags.out, wheels);
    return left_out ? STATUS_REJECTED : STATUS_OK;
}
