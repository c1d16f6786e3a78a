#include "compat/targets.h"

Arch targets_at(const Targets *targets, guint index)
{
    return g_array_index(targets, Arch, index);
}

static int compare_code(const void *a, const void *b)
{
    int kinds = ((const Arch *)a)->ptx - ((const Arch *)b)->ptx;

    return kinds != 0 ? kinds : arch_compare(a, b);
}

bool targets_have(const Targets *targets, Arch code)
{
    return targets->len > 0 &&
           bsearch(&code, targets->data, targets->len, sizeof code, compare_code);
}

Targets *targets_new(void)
{
    return g_array_new(FALSE, FALSE, sizeof(Arch));
}

Targets *targets_from_list(char *const *list)
{
    Targets *targets = targets_new();
    Arch arch;

    for (; list && *list; list++) {
        g_autofree char *plain = g_strndup(*list, strcspn(*list, "+"));
        if (arch_parse(plain, &arch)) {
            targets_add(targets, arch);
            arch.ptx = g_ascii_strcasecmp(*list + strlen(plain), "+PTX") == 0;
            targets_add(targets, arch);
        }
    }
    return targets;
}

Targets *targets_from_joined(const char *list)
{
    g_auto(GStrv) words = list ? g_strsplit(list, ";", -1) : NULL;

    return targets_from_list(words);
}

Targets *targets_from_json_list(const json_t *list)
{
    g_auto(GStrv) words = json_to_strv(list);

    return targets_from_list(words);
}

static bool has_ptx_for(const Targets *targets, Arch sass)
{
    return targets_have(targets, (Arch){sass.sm, sass.suffix, true});
}

GStrv targets_to_list(const Targets *targets)
{
    GStrv list = g_new0(char *, targets->len + 1);

    for (guint i = 0; i < targets->len && !targets_at(targets, i).ptx; i++) {
        g_autofree char *name = arch_format(targets_at(targets, i));
        list[i] =
            g_strconcat(name, has_ptx_for(targets, targets_at(targets, i)) ? "+PTX" : "", NULL);
    }
    return list;
}

char *targets_join(const Targets *targets, const char *separator)
{
    g_auto(GStrv) list = targets_to_list(targets);

    return g_strjoinv(separator, list);
}

json_t *targets_to_json_list(const Targets *targets)
{
    g_auto(GStrv) list = targets_to_list(targets);

    return json_from_strv(list);
}

char *targets_label(const Targets *targets)
{
    GString *label = g_string_new("");

    for (guint i = 0; i < targets->len && !targets_at(targets, i).ptx; i++) {
        Arch arch = targets_at(targets, i);
        g_string_append_printf(label, "%ssm%d%.1s%s", i ? "." : "", arch.sm, &arch.suffix,
                               has_ptx_for(targets, arch) ? "ptx" : "");
    }
    return g_string_free(label, FALSE);
}

Targets *targets_from_json(const json_t *object)
{
    Targets *targets = targets_new();
    Arch arch;

    for (int ptx = 0; ptx <= 1; ptx++) {
        g_auto(GStrv) list = json_to_strv(json_object_get(object, ptx ? "ptx" : "sass"));
        for (char **text = list; *text; text++) {
            if (arch_parse(*text, &arch)) {
                arch.ptx = ptx;
                targets_add(targets, arch);
            }
        }
    }
    return targets;
}

void targets_to_json(const Targets *targets, json_t *object)
{
    json_object_set_new(object, "sass", json_array());
    json_object_set_new(object, "ptx", json_array());
    for (guint i = 0; i < targets->len; i++) {
        Arch code = targets_at(targets, i);
        g_autofree char *text = arch_format(code);
        json_array_append_new(json_object_get(object, code.ptx ? "ptx" : "sass"),
                              json_string(text));
    }
}

void targets_add(Targets *targets, Arch code)
{
    guint place = targets->len;

    if (targets_have(targets, code)) {
        return;
    }
    while (place > 0 && compare_code(&g_array_index(targets, Arch, place - 1), &code) > 0) {
        place--;
    }
    g_array_insert_val(targets, place, code);
}

void targets_add_all(Targets *targets, const Targets *more)
{
    for (guint i = 0; i < more->len; i++) {
        targets_add(targets, targets_at(more, i));
    }
}

Targets *targets_minus(const Targets *a, const Targets *b)
{
    Targets *rest = targets_new();

    for (guint i = 0; i < a->len; i++) {
        if (!targets_have(b, targets_at(a, i))) {
            targets_add(rest, targets_at(a, i));
        }
    }
    return rest;
}

Targets *targets_of_kind(const Targets *targets, bool ptx)
{
    Targets *chosen = targets_new();

    for (guint i = 0; i < targets->len; i++) {
        if (targets_at(targets, i).ptx == ptx) {
            targets_add(chosen, targets_at(targets, i));
        }
    }
    return chosen;
}

/* A target whose own PTX is shipped needs its own cicc anyway. */
Targets *targets_assembled(const Targets *targets, int from)
{
    Targets *assembled = targets_new();

    for (guint i = 0; from && i < targets->len; i++) {
        Arch arch = targets_at(targets, i);
        if (!arch.suffix && arch.sm > from && !targets_have(targets, (Arch){arch.sm, 0, true})) {
            targets_add(assembled, arch);
        }
    }
    return assembled;
}

bool targets_equal(const Targets *a, const Targets *b)
{
    bool equal = a->len == b->len;

    for (guint i = 0; equal && i < a->len; i++) {
        equal = compare_code(&g_array_index(a, Arch, i), &g_array_index(b, Arch, i)) == 0;
    }
    return equal;
}

char *targets_for_cmake(const Targets *targets)
{
    GString *text = g_string_new("");

    for (guint i = 0; i < targets->len; i++) {
        Arch arch = targets_at(targets, i);
        bool both = targets_have(targets, (Arch){arch.sm, arch.suffix, !arch.ptx});
        g_autofree char *number = arch_number(arch);
        if (!both || !arch.ptx) {
            g_string_append_printf(text, "%s%s%s", i ? ";" : "", number,
                                   both       ? ""
                                   : arch.ptx ? "-virtual"
                                              : "-real");
        }
    }
    return g_string_free(text, FALSE);
}

char *targets_for_nvcc(const Targets *targets)
{
    GString *text = g_string_new("");

    for (guint i = 0; i < targets->len; i++) {
        Arch arch = targets_at(targets, i);
        g_autofree char *number = arch_number(arch);
        g_string_append_printf(text, "%s-gencode=arch=compute_%s,code=%s_%s", i ? " " : "", number,
                               arch.ptx ? "compute" : "sm", number);
    }
    return g_string_free(text, FALSE);
}

char *targets_describe(const Targets *targets)
{
    GString *text = g_string_new(targets->len > 0 ? "" : "nothing");

    for (guint i = 0; i < targets->len; i++) {
        Arch code = targets_at(targets, i);
        g_autofree char *number = arch_number(code);
        g_string_append_printf(text, "%s%s_%s", i > 0 ? ", " : "", code.ptx ? "compute" : "sm",
                               number);
    }
    return g_string_free(text, FALSE);
}

Targets *targets_chosen(const Targets *targets, int gpu_sm)
{
    g_autoptr(Targets) kind = targets_of_kind(targets, targets_fit(targets, gpu_sm) == GPU_FIT_JIT);
    Targets *chosen = targets_new();

    for (guint i = kind->len; chosen->len == 0 && i-- > 0;) {
        if (arch_runs_on(targets_at(kind, i), gpu_sm)) {
            targets_add(chosen, targets_at(kind, i));
        }
    }
    return chosen;
}
