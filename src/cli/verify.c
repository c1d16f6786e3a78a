#include "verify/verify.h"

#include "cli/output.h"
#include "cli/selection.h"
#include "os/process.h"
#include "verify/batch.h"

static void show(const json_t *result, const char *log)
{
    const json_t *outcome = json_object_get(result, "run");
    const json_t *overall = json_object_get(result, "overall");
    g_autofree char *text = verify_describe(outcome);

    output_line(stdout, "%s: %s\n%s", json_text(outcome, "state"), json_text(result, "wheel"),
                text);
    if (g_str_equal(json_text(outcome, "state"), "failed")) {
        output_line(stdout, "log: %s", log);
    } else if (g_str_equal(json_text(overall, "state"), "failed")) {
        g_autofree char *earlier = verify_describe(overall);
        output_line(stdout, "It stays failed, for an earlier run: %s", earlier);
    }
    output_text(stdout, "\n");
}

static Status run(const Arguments *arguments, GError **error)
{
    const char *python = flag_text(arguments, "python");
    bool as_json = flag_equals(arguments, "format", "json");
    const Job job = output_job();
    g_autoptr(Selection) selection = selection_make(arguments, python, error);

    if (!selection) {
        return STATUS_USAGE;
    }
    const Batch batch = {
        .recipe = selection->recipe,
        .toolchain = {.cache = selection->cache,
                      .offline = python || flag_is_set(arguments, "offline")},
        .given = selection->given,
        .out = flag_text(arguments, "out"),
        .show = as_json ? NULL : show,
    };
    os_catch_interrupts();
    g_autoptr(json_t) results = batch_verify(&batch, selection->plan, &job, error);
    if (!results) {
        return STATUS_FAILED;
    }
    if (as_json) {
        g_autoptr(json_t) all = json_pack("{si sO}", "format", 1, "wheels", results);
        output_json(all);
    }
    return batch_status(results, flag_is_set(arguments, "require-gpu"));
}

static const Flag flags[] = {
    {"out", "DIR", VALUE_FOLDER, "Where the wheels are.", .fallback = "wheelhouse"},
    FLAG_ONLY,
    {"python", "PATH", VALUE_FILE,
     .help = "Use this existing environment, for the cells that match it, and no network."},
    {"require-gpu", .help = "Exit 4 unless every wheel ran on a GPU."},
    FLAG_SOURCE("Take upstream's tests from this source."),
    FLAG_CACHE("Holds the environments and the sources."),
    {"offline", .help = "Download nothing."},
    FLAG_FORMAT("text", "json"),
    {0},
};

const Subcommand command_verify = {
    .name = "verify",
    .summary = "Run built wheels on this machine's GPU",
    .description = "Unpacks each built wheel, runs the recipe's checks on this machine's GPU, and "
                   "records the outcome beside the wheel.",
    .example = "matrix.yml --require-gpu",
    .operands = OPERAND_MATRIX,
    .flags = flags,
    .run = run,
};
