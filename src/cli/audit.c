#include "wheel/audit.h"
#include "cli/command.h"
#include "cli/format.h"
#include "plan/targets.h"

/* A wheel that cannot be read does not keep the others from their audit. */
static Status audit_one(const char *wheel, const AuditOptions *options, json_t *results)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) audit = wheel_audit(wheel, options, &error);

    if (error) {
        fprintf(stderr, "%s\n", error->message);
        g_autofree char *file = g_path_get_basename(wheel);
        audit = json_pack("{so sb s[{ss so}] s[]}", "wheel", json_from_text(file), "passed", false,
                          "faults", "kind", "unreadable", "message", json_from_text(error->message),
                          "notes");
    }
    if (results) {
        json_array_append(results, audit);
    } else if (!error) {
        g_autofree char *text = audit_describe(audit);
        fputs(text, stdout);
    }
    if (error) {
        return error_status(error);
    }
    return json_is_true(json_object_get(audit, "passed")) ? STATUS_OK : STATUS_REJECTED;
}

Status command_audit(char **argv, GError **error)
{
    g_autofree char *format = NULL;
    g_autofree char *targets = NULL;
    g_autofree char *torch = NULL;
    g_auto(GStrv) modules = NULL;
    const GOptionEntry entries[] = {
        {"format", 0, 0, G_OPTION_ARG_STRING, &format, "text (the default) or json", "FORMAT"},
        {"arch", 0, 0, G_OPTION_ARG_STRING, &targets, "Expect just these targets", "8.0,9.0a"},
        {"module", 0, 0, G_OPTION_ARG_STRING_ARRAY, &modules, "Expect this module", "NAME"},
        {"torch-dir", 0, 0, G_OPTION_ARG_FILENAME, &torch,
         "Resolve torch's symbols against this installed torch package", "DIR"},
        {0},
    };
    const Usage usage = {"WHEEL...", "Holds any wheel's bytes against its name and metadata.",
                         entries, 1, G_MAXUINT};
    g_auto(GStrv) wheels = command_parse(argv, &usage, error);
    bool as_json = false;

    if (!wheels || !format_is_json(format, &as_json, error)) {
        return STATUS_USAGE;
    }
    g_autoptr(Compat) compat = compat_load(NULL, error);
    g_autofree char *list = compat && targets ? targets_parse(targets, compat, error) : NULL;
    if (!compat || (targets && !list)) {
        return STATUS_USAGE;
    }
    g_auto(GStrv) arch = list ? g_strsplit(list, ";", -1) : NULL;
    g_autoptr(json_t) results = as_json ? json_array() : NULL;
    Status worst = STATUS_OK;
    for (char **wheel = wheels; *wheel; wheel++) {
        Status status = audit_one(*wheel, &(AuditOptions){torch, modules, arch, compat}, results);
        worst = MAX(worst, status);
    }
    if (as_json) {
        g_autoptr(json_t) report = json_pack("{si sO}", "format", 1, "wheels", results);
        json_print(report);
    }
    return worst;
}
