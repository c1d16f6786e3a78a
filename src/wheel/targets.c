#include "wheel/targets.h"

static Arch target_at(const Targets *targets, guint index)
{
    return g_array_index(targets, Arch, index);
}

static int compare_code(const void *a, const void *b)
{
    int kinds = ((const Arch *)a)->ptx - ((const Arch *)b)->ptx;

    return kinds != 0 ? kinds : arch_compare(a, b);
}

static bool targets_have(const Targets *targets, Arch code)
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
        if (arch_parse(*list, &arch)) {
            targets_add(targets, arch);
            arch.ptx = false;
            targets_add(targets, arch);
        }
    }
    return targets;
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
        Arch code = target_at(targets, i);
        g_autofree char *text = arch_format((Arch){code.sm, code.suffix, false});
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
        targets_add(targets, target_at(more, i));
    }
}

Targets *targets_minus(const Targets *a, const Targets *b)
{
    Targets *rest = targets_new();

    for (guint i = 0; i < a->len; i++) {
        if (!targets_have(b, target_at(a, i))) {
            targets_add(rest, target_at(a, i));
        }
    }
    return rest;
}

Targets *targets_of_kind(const Targets *targets, bool ptx)
{
    Targets *chosen = targets_new();

    for (guint i = 0; i < targets->len; i++) {
        if (target_at(targets, i).ptx == ptx) {
            targets_add(chosen, target_at(targets, i));
        }
    }
    return chosen;
}

bool targets_equal(const Targets *a, const Targets *b)
{
    bool equal = a->len == b->len;

    for (guint i = 0; equal && i < a->len; i++) {
        equal = compare_code(&g_array_index(a, Arch, i), &g_array_index(b, Arch, i)) == 0;
    }
    return equal;
}

char *targets_describe(const Targets *targets)
{
    GString *text = g_string_new(targets->len > 0 ? "" : "nothing");

    for (guint i = 0; i < targets->len; i++) {
        Arch code = target_at(targets, i);
        g_autofree char *number = arch_number(code);
        g_string_append_printf(text, "%s%s_%s", i > 0 ? ", " : "", code.ptx ? "compute" : "sm",
                               number);
    }
    return g_string_free(text, FALSE);
}

bool targets_run_on(const Targets *targets, bool ptx, int gpu_sm)
{
    for (guint i = 0; i < targets->len; i++) {
        if (target_at(targets, i).ptx == ptx && arch_runs_on(target_at(targets, i), gpu_sm)) {
            return true;
        }
    }
    return false;
}
