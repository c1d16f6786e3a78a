#include "audit/audit.h"
#include "cli/arguments.h"
#include "cli/output.h"
#include "wheelhouse/wheelhouse.h"

static json_t *unreadable_to_json(const char *wheel, const GError *error)
{
    g_autofree char *file = g_path_get_basename(wheel);

    return json_pack("{so sb s[{ss so}] s[]}", "wheel", json_from_text(file), "passed", false,
                     "faults", "kind", "unreadable", "message", json_from_text(error->message),
                     "notes");
}

/* A wheel that cannot be read does not keep the others from their audit. */
static Status audit_one(const char *wheel, const AuditOptions *options, json_t *results)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Audit) audit = wheel_audit(wheel, options, &error);

    if (results) {
        json_array_append_new(results,
                              audit ? audit_to_json(audit) : unreadable_to_json(wheel, error));
    } else if (audit) {
        g_autofree char *text = audit_describe(audit);
        output_text(stdout, text);
    }
    if (!audit) {
        output_line(stderr, "%s", error->message);
        return error_status(error);
    }
    return audit_passed(audit) ? STATUS_OK : STATUS_REJECTED;
}

/* A folder stands for the wheels in it: no shell on Windows expands *.whl. */
static Status audit_operand(const char *operand, const AuditOptions *options, json_t *results)
{
    if (!g_file_test(operand, G_FILE_TEST_IS_DIR)) {
        return audit_one(operand, options, results);
    }
    g_auto(GStrv) wheels = wheelhouse_list(operand);
    Status worst = STATUS_OK;
    if (!*wheels) {
        output_line(stderr, "%s holds no wheel", operand);
        return STATUS_USAGE;
    }
    for (char **wheel = wheels; *wheel; wheel++) {
        Status status = audit_one(*wheel, options, results);
        worst = MAX(worst, status);
    }
    return worst;
}

static Status run(const Arguments *arguments, GError **error)
{
    const char *targets = flag_text(arguments, "arch");
    bool as_json = flag_equals(arguments, "format", "json");
    g_autoptr(Compat) compat = compat_load(NULL, error);
    g_autoptr(Targets) asked = compat && targets ? targets_parse(targets, compat, error) : NULL;

    if (!compat || (targets && !asked)) {
        return STATUS_USAGE;
    }
    g_autoptr(json_t) results = as_json ? json_array() : NULL;
    const AuditOptions options = {flag_text(arguments, "torch-dir"), flag_list(arguments, "module"),
                                  asked, compat, flag_is_set(arguments, "kernels")};
    Status worst = STATUS_OK;
    for (char **wheel = arguments_operands(arguments); *wheel; wheel++) {
        Status status = audit_operand(*wheel, &options, results);
        worst = MAX(worst, status);
    }
    if (as_json) {
        g_autoptr(json_t) report = json_pack("{si sO}", "format", 1, "wheels", results);
        output_json(report);
    }
    return worst;
}

static const Flag flags[] = {
    {"arch", "TARGETS", .help = "Expect just these targets, such as `8.0,9.0a+PTX`."},
    {"kernels", .help = "Also list the wheel's kernels, grouped by template."},
    {"module", "NAME", .help = "Expect this module.", .repeats = true},
    {"torch-dir", "DIR", VALUE_FOLDER,
     .help = "Resolve torch's symbols against this installed torch package."},
    FLAG_FORMAT("text", "json"),
    {0},
};

const Subcommand command_audit = {
    .name = "audit",
    .summary = "Check that any wheel contains what its name claims",
    .description =
        "Checks that any wheel contains what its name and metadata claim, and says what it needs "
        "of a machine. A folder stands for the wheels in it. It runs none of the wheel's code.",
    .example = "wheelhouse/*.whl",
    .operands = {"WHEEL...", "a wheel file", VALUE_WHEEL, .least = 1, .most = G_MAXUINT},
    .flags = flags,
    .run = run,
};
