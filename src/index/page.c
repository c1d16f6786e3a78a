#include "index/page.h"

#include "base/asset.h"
#include "base/text.h"
#include "base/words.h"
#include "index/channels.h"
#include "index/html.h"
#include "index/manifest.h"

static json_t *sm_text(int sm)
{
    return json_sprintf("%d.%d", sm / 10, sm % 10);
}

static json_t *gpus_to_json(const Compat *compat)
{
    const GArray *sms = compat_gpu_sms(compat);
    json_t *gpus = json_array();

    for (guint i = 0; i < sms->len; i++) {
        int sm = g_array_index(sms, int, i);
        json_array_append_new(gpus, json_pack("{so so}", "sm", sm_text(sm), "names",
                                              json_from_text(compat_gpu_names(compat, sm))));
    }
    return gpus;
}

static json_t *gpus_served(const Needs *needs, GpuFit how, const Compat *compat)
{
    const GArray *sms = compat_gpu_sms(compat);
    json_t *served = json_array();

    for (guint i = 0; i < sms->len; i++) {
        if (needs_gpu_fit(needs, g_array_index(sms, int, i)) == how) {
            json_array_append_new(served, sm_text(g_array_index(sms, int, i)));
        }
    }
    return served;
}

static void add_once(json_t *array, const char *text)
{
    for (size_t i = 0; i < json_array_size(array); i++) {
        if (g_strcmp0(json_string_value(json_array_get(array, i)), text) == 0) {
            return;
        }
    }
    json_array_append_new(array, json_string(text));
}

/* An abi3 wheel, or one on torch's stable ABI, serves more than the cell that it was built in. */
static void add_versions_served(json_t *row, const BuiltWheel *wheel, const Compat *compat)
{
    const WheelName *name = wheel->name;
    const GPtrArray *releases = compat_torch_releases(compat);
    const char *torch = wheel->torch;
    const TorchRelease *own = torch ? compat_torch(compat, torch) : NULL;
    bool or_later = wheel->needs->torch_or_later;
    json_t *pythons = json_pack("[s*]", wheel->python);
    json_t *torches = json_pack("[s*]", torch);

    for (guint i = 0; i < releases->len; i++) {
        const TorchRelease *release = releases->pdata[i];
        bool later = torch && or_later && version_compare(release->version, torch) > 0 &&
                     compat_torch_variant(release, wheel->os, wheel->cuda);
        if (later) {
            g_autofree char *series = version_series(release->version);
            add_once(torches, series);
        }
        if (!wheel_name_spans_pythons(name) || (own && release != own && !later)) {
            continue;
        }
        for (char **python = release->python; *python; python++) {
            if (wheel_name_serves_python(name, *python)) {
                add_once(pythons, *python);
            }
        }
    }
    json_object_set_new(row, "pythons", pythons);
    json_object_set_new(row, "torches", torches);
}

static void copy_members(json_t *to, const json_t *from, const char *const *keys)
{
    for (; *keys; keys++) {
        json_object_set(to, *keys, json_object_get(from, *keys));
    }
}

static json_t *candidate_to_json(const Candidate *candidate, const Compat *compat)
{
    const BuiltWheel *wheel = candidate->wheel;
    const Needs *needs = wheel->needs;
    g_autofree char *path = built_wheel_site_path(wheel);
    g_autofree char *link = g_uri_escape_string(path, "/", FALSE);
    g_autofree char *requirement = built_wheel_requirement(wheel);
    g_autofree char *summary = built_wheel_describe_state(wheel);
    json_t *row = json_pack(
        "{si ss ss ss ss ss ss ss ss ss? ss? ss so ss? so so ss? ss? ss? sb}", "age",
        (int)candidate->age, "file", wheel->file, "url", wheel->url ? wheel->url : link,
        "requirement", requirement, "state", state_name(wheel->state), "summary", summary,
        "project", wheel->project, "channel", wheel->channel, "os", wheel->os, "python",
        wheel->python, "torch", wheel->torch, "cuda", wheel->cuda, "arch",
        targets_to_json_list(wheel->targets), "yanked", wheel->yanked, "native",
        gpus_served(needs, GPU_FIT_NATIVE, compat), "jit", gpus_served(needs, GPU_FIT_JIT, compat),
        "glibc", needs->glibc, "driver", needs->driver, "jit_driver", needs->jit_driver,
        "torch_or_later", needs->torch_or_later);

    add_versions_served(row, wheel, compat);
    return row;
}

/* JSON that cannot end the script element around it. */
static char *data_text(const GPtrArray *wheels, const Compat *compat)
{
    g_autoptr(GArray) candidates = manifest_candidates(wheels);
    g_autoptr(json_t) data = json_pack("{s[] so}", "wheels", "gpus", gpus_to_json(compat));
    g_autoptr(json_t) seen = json_object();

    for (guint i = 0; i < candidates->len; i++) {
        const Candidate *candidate = &g_array_index(candidates, Candidate, i);
        g_autoptr(json_t) wheel = candidate_to_json(candidate, compat);
        g_autoptr(json_t) reach = json_object();
        /* The page never picks a wheel when a newer one serves the same machines. */
        copy_members(reach, wheel,
                     ARGV("project", "channel", "os", "pythons", "torches", "native", "jit"));
        g_autofree char *key = json_dumps(reach, JSON_COMPACT);
        if (!json_object_get(seen, key) || json_int(seen, key) == candidate->age) {
            json_object_set_new(seen, key, json_integer(candidate->age));
            json_array_append(json_object_get(data, "wheels"), wheel);
        }
    }
    g_autofree char *text = json_dumps(data, JSON_COMPACT);
    g_auto(GStrv) parts = g_strsplit(text, "<", -1);
    return g_strjoinv("\\u003c", parts);
}

/* `member` is the offset of a text in Listing. */
static GStrv distinct_sorted(const GPtrArray *listings, size_t member)
{
    g_autoptr(GPtrArray) values = words_new();

    for (guint i = 0; i < listings->len; i++) {
        words_add_once(values, G_STRUCT_MEMBER(const char *, listings->pdata[i], member));
    }
    g_ptr_array_sort(values, text_compare_indirect);
    return g_strdupv(words_vector(values));
}

char *page_render(const GPtrArray *wheels, const char *title, const Compat *compat)
{
    g_autoptr(GPtrArray) listings = channels_list(wheels);
    g_auto(GStrv) projects = distinct_sorted(listings, offsetof(Listing, project));
    g_auto(GStrv) channels = distinct_sorted(listings, offsetof(Listing, channel));
    guint count = g_strv_length(projects);
    g_autofree char *names = count > 3   ? g_strdup_printf("Wheels of %u packages", count)
                             : count > 0 ? g_strjoinv(", ", projects)
                                         : g_strdup("Wheels");
    g_autofree char *heading = g_markup_escape_text(title ? title : names, -1);
    g_autofree char *data = data_text(wheels, compat);
    g_autoptr(GString) links = g_string_new(NULL);

    for (char **channel = channels; *channel; channel++) {
        html_append(links, "    <li><a href=\"%s/\">%s/</a></li>\n", *channel, *channel);
    }
    return html_fill("index/page.html",
                     ARGV("TITLE", heading, "STYLE", asset_text("index/page.css"), "SCRIPT",
                          asset_text("index/page.js"), "CHANNELS", links->str, "DATA", data));
}
