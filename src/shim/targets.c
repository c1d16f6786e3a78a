#include "shim/targets.h"

#include "base/text.h"
#include "base/words.h"
#include "plan/arch.h"

static void add_produced(GPtrArray *produced, const char *architecture, const char *codes)
{
    g_auto(GStrv) words = g_strsplit_set(codes, "[],\"\\ ", -1);
    g_autofree char *family = text_match("compute_(\\d+)f", architecture);

    for (char **word = words; *word; word++) {
        g_autofree char *number = text_match("^(?:sm|compute|lto)_(\\d+[af]?)$", *word);
        Arch arch;
        if (number && arch_parse(number, &arch)) {
            arch.ptx = **word == 'c';
            if (family && !arch.suffix) {
                arch.suffix = 'f';
            }
            g_ptr_array_add(produced, arch_format(arch));
        }
    }
}

GPtrArray *targets_produced(const GPtrArray *options)
{
    g_autoptr(GPtrArray) produced = words_new();
    const char *architecture = "";
    bool has_code = false;

    for (guint i = 0; i + 1 < options->len; i += 2) {
        if (g_str_equal(options->pdata[i], "-arch")) {
            architecture = options->pdata[i + 1];
        }
    }
    for (guint i = 0; i + 1 < options->len; i += 2) {
        const char *value = options->pdata[i + 1];
        if (g_str_equal(options->pdata[i], "-code")) {
            add_produced(produced, architecture, value);
            has_code = true;
        } else if (strstr(value, "code=")) {
            g_autofree char *own = text_match("arch=(\\w+)", value);
            add_produced(produced, own ? own : "", strstr(value, "code=") + strlen("code="));
        }
    }
    const char *number = strchr(architecture, '_');
    if (*architecture && !number) {
        return NULL;
    }
    if (number && !has_code) {
        g_autofree char *codes = g_strdup_printf("%s,compute%s", architecture, number);
        add_produced(produced, "", codes);
    }
    return g_steal_pointer(&produced);
}

static char *sass_of(const char *target)
{
    return g_strndup(target, strcspn(target, "+"));
}

char *targets_missing(char *const *wanted, const GPtrArray *produced)
{
    g_autoptr(GPtrArray) missing = words_new();

    for (; *wanted; wanted++) {
        g_autofree char *sass = sass_of(*wanted);
        if (!words_contain(produced, *wanted) || !words_contain(produced, sass)) {
            words_add(missing, *wanted);
        }
    }
    return missing->len > 0 ? words_join(missing, ", ") : NULL;
}

char *targets_extra(char *const *wanted, const GPtrArray *produced)
{
    g_autoptr(GPtrArray) extra = words_new();

    for (guint i = 0; i < produced->len; i++) {
        const char *target = produced->pdata[i];
        g_autofree char *with_ptx = g_strconcat(target, "+PTX", NULL);
        if (!strchr(target, '+') && !g_strv_contains((const char *const *)wanted, target) &&
            !g_strv_contains((const char *const *)wanted, with_ptx)) {
            words_add(extra, target);
        }
    }
    return extra->len > 0 ? words_join(extra, ", ") : NULL;
}

static GPtrArray *options_for(const json_t *targets)
{
    GPtrArray *options = words_new();
    size_t i;
    json_t *target;

    json_array_foreach (targets, i, target) {
        Arch arch;
        arch_parse(json_string_value(target), &arch);
        g_autofree char *number = arch_number(arch);
        for (int ptx = 0; ptx <= arch.ptx; ptx++) {
            words_add(options, "-gencode");
            g_ptr_array_add(options, g_strdup_printf("arch=compute_%s,code=%s_%s", number,
                                                     ptx ? "compute" : "sm", number));
        }
    }
    return options;
}

GPtrArray *targets_limited(const json_t *only_for, const char *file)
{
    size_t i;
    json_t *rule;

    json_array_foreach (only_for, i, rule) {
        if (g_pattern_match_simple(json_text(rule, "files"), file)) {
            return options_for(json_object_get(rule, "arch"));
        }
    }
    return NULL;
}
