#include "plan/build_spec.h"

#include "compat/axis.h"
#include "plan/requirement_spec.h"
#include "plan/setting.h"
#include "yaml/node.h"

#define GLIBC_PATTERN "2\\.[1-9][0-9]"

static void only_for_free(void *data)
{
    OnlyFor *rule = data;

    g_free(rule->glob);
    g_clear_pointer(&rule->targets, g_array_unref);
    g_free(rule);
}

void build_spec_init(BuildSpec *build)
{
    build->requirements = g_ptr_array_new_with_free_func((GDestroyNotify)setting_free);
    build->env = g_ptr_array_new_with_free_func((GDestroyNotify)setting_free);
    build->before = g_ptr_array_new_with_free_func((GDestroyNotify)setting_free);
    build->config_settings = g_ptr_array_new_with_free_func((GDestroyNotify)setting_free);
    build->only_for = g_ptr_array_new_with_free_func(only_for_free);
    build->python_free = true;
}

void build_spec_clear(BuildSpec *build)
{
    g_ptr_array_unref(build->requirements);
    g_ptr_array_unref(build->env);
    g_ptr_array_unref(build->before);
    g_ptr_array_unref(build->config_settings);
    g_free(build->glibc);
    g_free(build->torch_index);
    g_ptr_array_unref(build->only_for);
}

static bool read_requirements(const Node *list, Recipe *recipe, GError **error)
{
    for (guint i = 0; i < node_count(list); i++) {
        const Node *value;
        Setting *setting = setting_read(node_item(list, i), "value", recipe,
                                        recipe->build.requirements, &value, error);
        if (!setting || !requirements_read(value, &setting->words, error) ||
            !placeholders_check(value, recipe, false, error)) {
            return false;
        }
    }
    return true;
}

/* The text keeps its spaces, and may be empty. */
static Setting *read_named(const Node *key, const Node *entry, const Recipe *recipe,
                           GPtrArray *settings, GError **error)
{
    const Node *value;
    Setting *setting = setting_read(entry, "value", recipe, settings, &value, error);

    if (!setting || !node_check_text(value, error) ||
        !placeholders_check(value, recipe, true, error)) {
        return NULL;
    }
    setting->name = g_strdup(key->text);
    setting->words = g_strdupv((char *[]){value->text, NULL});
    return setting;
}

/* Unlike node_count, this takes a blank for an empty text. */
static guint count_entries(const Node *node)
{
    return node->kind == NODE_LIST ? node_count(node) : 1;
}

static bool is_variable_name(const char *text)
{
    const char *end = text;

    while ((guchar)*end > ' ' && *end != '=') {
        end++;
    }
    return end > text && !*end;
}

/* The build runs elsewhere, and a compiler is chosen before there is a source. */
static void resolve_compiler(const Node *node, Setting *setting)
{
    char *text = setting->words[0];

    if (g_strv_contains(KEYS("CC", "CXX"), setting->name) && strchr(text, '/') && *text != '{' &&
        !g_path_is_absolute(text)) {
        setting->words[0] = node_resolve_path(node, text);
        g_free(text);
    }
}

static bool read_variable(const Node *key, const Node *entries, Recipe *recipe, GError **error)
{
    guint defaults = 0;

    if (!is_variable_name(key->text)) {
        return node_fail(key, error, "'%s' is not a variable's name; write NAME: value", key->text);
    }
    for (guint i = 0; i < count_entries(entries); i++) {
        Setting *setting = read_named(key, node_item(entries, i), recipe, recipe->build.env, error);
        if (!setting) {
            return false;
        }
        resolve_compiler(key, setting);
        defaults += !setting->when;
    }
    return defaults <= 1 ||
           node_fail(entries, error,
                     "expected one value, not a list; of several, all but one need a 'when'");
}

static bool read_env(const Node *map, Recipe *recipe, GError **error)
{
    for (guint i = 0; i < node_pairs(map); i++) {
        if (!read_variable(node_key(map, i), node_value(map, i), recipe, error)) {
            return false;
        }
    }
    return node_check_map(map, NULL, error);
}

static bool read_config_settings(const Node *map, Recipe *recipe, GError **error)
{
    for (guint i = 0; i < node_pairs(map); i++) {
        const Node *entries = node_value(map, i);
        for (guint j = 0; j < count_entries(entries); j++) {
            if (!read_named(node_key(map, i), node_item(entries, j), recipe,
                            recipe->build.config_settings, error)) {
                return false;
            }
        }
    }
    return node_check_map(map, NULL, error);
}

static bool check_command_line(const Node *line, char *const *words, bool among_others,
                               GError **error)
{
    if (among_others && !words[1]) {
        return node_fail(line, error,
                         "'%s' could be a command or an argument; put each command in brackets of "
                         "its own, as in [[python, generate.py]]",
                         words[0]);
    }
    g_autofree char *text = g_strstrip(g_strdup(line->text));
    bool needs_shell = strchr(text, '\n') || strchr(words[0], '=');
    for (const char *const *sign = KEYS("&&", "||", "|", ";", ">", ">>", "<"); *sign; sign++) {
        needs_shell = needs_shell || g_strv_contains((const char *const *)words, *sign);
    }
    return !needs_shell ||
           node_fail(line, error, "no shell runs this command; write [sh, -c, \"...\"] for one");
}

static bool read_command(const Node *entry, bool among_others, Recipe *recipe, GError **error)
{
    const Node *value;
    Setting *command = setting_read(entry, "run", recipe, recipe->build.before, &value, error);

    if (!command || !node_read_arguments(value, &command->words, error) ||
        !placeholders_check(value, recipe, true, error)) {
        return false;
    }
    if (!command->words[0]) {
        return node_fail(value, error, "this command is empty");
    }
    return value->kind == NODE_LIST ||
           check_command_line(value, command->words, among_others && value == entry, error);
}

static bool read_before(const Node *list, Recipe *recipe, GError **error)
{
    for (guint i = 0; i < node_count(list); i++) {
        const Node *entry = node_item(list, i);
        if (!node_is_blank(entry) && !read_command(entry, node_count(list) > 1, recipe, error)) {
            return false;
        }
    }
    return true;
}

static bool read_only_for(const Node *map, Recipe *recipe, GError **error)
{
    for (guint i = 0; i < node_pairs(map); i++) {
        OnlyFor *rule = g_new0(OnlyFor, 1);
        g_autofree char *targets = NULL;
        g_ptr_array_add(recipe->build.only_for, rule);
        if (node_is_blank(node_key(map, i))) {
            return node_fail(node_key(map, i), error, "expected a glob of source files");
        }
        if (!node_read_inner_path(node_key(map, i), &rule->glob, error) ||
            !axis_read(AXIS_ARCH, node_value(map, i), recipe->compat, &targets, error)) {
            return false;
        }
        rule->targets = targets_from_joined(targets);
    }
    return node_check_map(map, NULL, error);
}

static bool read_ptx_from(const Node *node, Recipe *recipe, GError **error)
{
    g_autofree char *text = NULL;
    Arch arch;

    if (!node) {
        return true;
    }
    if (!axis_read(AXIS_ARCH, node, recipe->compat, &text, error)) {
        return false;
    }
    if (!arch_parse(text, &arch) || arch.suffix) {
        return node_fail(node, error, "ptx-from takes one plain target such as 8.0, not '%s'",
                         text);
    }
    recipe->build.ptx_from = arch.sm;
    return true;
}

static bool read_torch_abi(const Node *node, BuildSpec *build, GError **error)
{
    g_autofree char *text = NULL;

    if (!node_read_matching(node, "stable|exact", "'stable' or 'exact'", &text, error)) {
        return false;
    }
    build->stable_abi = g_strcmp0(text, "stable") == 0;
    return true;
}

bool build_spec_read(const Node *map, Recipe *recipe, GError **error)
{
    BuildSpec *build = &recipe->build;
    const Node *index = node_get(map, "torch-index");

    return node_check_map(map,
                          KEYS("requires", "env", "before", "config-settings", "glibc",
                               "torch-index", "only-for", "ptx-from", "python-free", "torch-abi"),
                          error) &&
           read_requirements(node_get(map, "requires"), recipe, error) &&
           read_env(node_get(map, "env"), recipe, error) &&
           read_before(node_get(map, "before"), recipe, error) &&
           read_config_settings(node_get(map, "config-settings"), recipe, error) &&
           node_read_matching(node_get(map, "glibc"), GLIBC_PATTERN, "a glibc version such as 2.28",
                              &build->glibc, error) &&
           index_address_read(index, &build->torch_index, error) &&
           placeholders_check(index, recipe, false, error) &&
           read_only_for(node_get(map, "only-for"), recipe, error) &&
           read_ptx_from(node_get(map, "ptx-from"), recipe, error) &&
           read_torch_abi(node_get(map, "torch-abi"), build, error) &&
           node_read_flag(node_get(map, "python-free"), &build->python_free, error);
}

bool build_spec_has_condition(const BuildSpec *build, const char *key)
{
    return settings_have_condition(build->requirements, key) ||
           settings_have_condition(build->env, key) ||
           settings_have_condition(build->before, key) ||
           settings_have_condition(build->config_settings, key);
}

bool recipe_override_glibc(Recipe *recipe, const char *text, GError **error)
{
    bool host = g_ascii_strcasecmp(text, "host") == 0;

    if (!host && !g_regex_match_simple("\\A" GLIBC_PATTERN "\\z", text, G_REGEX_RAW, 0)) {
        return fail(error, STATUS_USAGE, "--glibc takes a version such as 2.28, or host, not '%s'",
                    text);
    }
    g_free(recipe->build.glibc);
    recipe->build.glibc = host ? NULL : g_strdup(text);
    recipe->build.host_glibc = host;
    return true;
}
