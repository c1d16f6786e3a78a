#include "plan/wheel_spec.h"

#include "base/suggest.h"
#include "plan/setting.h"
#include "yaml/node.h"

#define PROJECT "[A-Za-z0-9{][\\w.{}-]*"

/* The audit's other findings are of a wheel that installers cannot take. */
static const char *const waivable[] = {"no-device-code",
                                       "not-compiled",
                                       "missing-target",
                                       "extra-target",
                                       "partial-target",
                                       "not-device-linked",
                                       "cuda",
                                       "platform",
                                       "floor",
                                       "needed-library",
                                       "executable-stack",
                                       "driver-copy",
                                       "python-abi",
                                       "torch-requirement",
                                       "torch-symbol",
                                       "cxx11-abi",
                                       NULL};

bool audit_spec_can_allow(const char *kind)
{
    return g_strv_contains(waivable, kind);
}

void wheel_spec_init(WheelSpec *wheel)
{
    *wheel = (WheelSpec){.exclude = g_new0(char *, 1),
                         .added = g_ptr_array_new_with_free_func((GDestroyNotify)setting_free),
                         .removed = g_new0(char *, 1),
                         .bundle = true,
                         .except = g_new0(char *, 1),
                         .allow = g_new0(char *, 1)};
}

void wheel_spec_clear(WheelSpec *wheel)
{
    g_strfreev(wheel->exclude);
    g_ptr_array_unref(wheel->added);
    g_strfreev(wheel->removed);
    g_strfreev(wheel->except);
    g_strfreev(wheel->allow);
}

static bool read_each_matching(const Node *list, const char *pattern, const char *expected,
                               GStrv *words, GError **error)
{
    for (guint i = 0; i < node_count(list); i++) {
        g_autofree char *word = NULL;
        if (!node_read_matching(node_item(list, i), pattern, expected, &word, error)) {
            return false;
        }
    }
    return node_read_list(list, words, error);
}

static bool read_exclude(const Node *list, WheelSpec *wheel, GError **error)
{
    g_autoptr(GStrvBuilder) globs = g_strv_builder_new();

    for (guint i = 0; i < node_count(list); i++) {
        g_autofree char *glob = NULL;
        if (!node_read_inner_path(node_item(list, i), &glob, error)) {
            return false;
        }
        if (glob) {
            g_strv_builder_add(globs, glob);
        }
    }
    g_strfreev(wheel->exclude);
    wheel->exclude = g_strv_builder_end(globs);
    return true;
}

static bool read_requires(const Node *map, Recipe *recipe, GError **error)
{
    if (!node_check_map(map, KEYS("add", "remove"), error)) {
        return false;
    }
    const Node *added = node_get(map, "add");
    for (guint i = 0; i < node_count(added); i++) {
        const Node *value;
        Setting *setting =
            setting_read(node_item(added, i), "value", recipe, recipe->wheel.added, &value, error);
        if (!setting) {
            return false;
        }
        setting->words = g_new0(char *, 1);
        if (!read_each_matching(value,
                                PROJECT " *(?:\\[[\\w., -]*\\] *)?(?:(?:[(<>;@]|[=!~]=)[ -~]*)?",
                                "a requirement such as numpy>=2", &setting->words, error) ||
            !placeholders_check(value, recipe, false, error)) {
            return false;
        }
    }
    return read_each_matching(node_get(map, "remove"), "[A-Za-z0-9][\\w.-]*",
                              "a project's name, without a version", &recipe->wheel.removed, error);
}

static bool read_bundle(const Node *node, WheelSpec *wheel, GError **error)
{
    g_autofree char *word = NULL;

    if (node && node->kind == NODE_MAP) {
        return node_check_map(node, KEYS("except"), error) &&
               read_each_matching(node_get(node, "except"), "[\\w.*?+-]+",
                                  "a library's name, or a glob such as libmpi.so*", &wheel->except,
                                  error);
    }
    if (!node_read_matching(node, "(?i:true|false)", "true, false or {except: [...]}", &word,
                            error)) {
        return false;
    }
    wheel->bundle = !word || g_ascii_strcasecmp(word, "true") == 0;
    return true;
}

bool wheel_spec_read(const Node *map, Recipe *recipe, GError **error)
{
    return node_check_map(map, KEYS("exclude", "requires", "bundle"), error) &&
           read_exclude(node_get(map, "exclude"), &recipe->wheel, error) &&
           read_requires(node_get(map, "requires"), recipe, error) &&
           read_bundle(node_get(map, "bundle"), &recipe->wheel, error);
}

bool audit_spec_read(const Node *map, WheelSpec *wheel, GError **error)
{
    if (!node_check_map(map, KEYS("allow"), error)) {
        return false;
    }
    const Node *list = node_get(map, "allow");
    for (guint i = 0; i < node_count(list); i++) {
        g_autofree char *kind = NULL;
        if (!node_read_text(node_item(list, i), &kind, error)) {
            return false;
        }
        if (kind && !audit_spec_can_allow(kind)) {
            g_autofree char *hint = suggest_hint(kind, waivable);
            return node_fail(node_item(list, i), error,
                             "'%s' is not a finding that can be allowed; %s", kind, hint);
        }
    }
    return node_read_list(list, &wheel->allow, error);
}
