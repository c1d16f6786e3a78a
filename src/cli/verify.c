#include "base/words.h"
#include "cli/output.h"
#include "cli/selection.h"
#include "os/process.h"
#include "ssh/connection.h"
#include "ssh/gpu_host.h"

static void show(const BatchResult *result)
{
    g_autofree char *text = verdict_describe(result->run);

    output_line(stdout, "%s: %s%s%s\n%s", state_name(result->run->state), result->wheel->file,
                result->host ? " on " : "", result->host ?: "", text);
    if (result->run->state == STATE_FAILED) {
        output_line(stdout, "log: %s", result->log);
    }
    output_text(stdout, "\n");
}

/* Says why a wheel's state is lower than these runs alone would make it, and what no run has
 * tried. */
static void show_standing(const BuiltWheel *wheel, const GPtrArray *results)
{
    const Verdict *failure = verdicts_failure(wheel->verdicts, NULL);
    State lowest = STATE_VERIFIED;

    for (guint i = 0; i < results->len; i++) {
        const BatchResult *result = results->pdata[i];
        lowest = result->wheel == wheel ? MIN(lowest, result->run->state) : lowest;
    }
    if (wheel->state < lowest && failure) {
        g_autofree char *cure = failure_describe_cure(failure);
        output_line(stdout, "%s stays failed, for an earlier run: %s\n%s", wheel->file,
                    wheel->summary, cure);
    } else if (wheel->state < lowest) {
        output_line(stdout, "%s is not %s yet: %s", wheel->file, state_name(lowest),
                    wheel->summary);
    }
    g_autoptr(Targets) untried = verdicts_untried(wheel->verdicts, wheel->targets);
    g_autofree char *names = targets_describe(untried);
    if (wheel->state != STATE_FAILED && untried->len > 0) {
        output_line(stdout, "%s: nothing has run its code for %s", wheel->file, names);
    }
}

static void show_standings(const GPtrArray *results)
{
    g_autoptr(GHashTable) shown = g_hash_table_new(NULL, NULL);

    for (guint i = 0; i < results->len; i++) {
        BuiltWheel *wheel = ((BatchResult *)results->pdata[i])->wheel;
        if (g_hash_table_add(shown, wheel)) {
            show_standing(wheel, results);
        }
    }
}

static json_t *result_to_json(const BatchResult *result)
{
    const BuiltWheel *wheel = result->wheel;
    g_auto(Standing) overall = verdicts_add_up(wheel->verdicts, NULL);
    bool as_this_run = overall.state == STATE_AUDITED && result->run->state == STATE_AUDITED;

    g_autoptr(Targets) untried = verdicts_untried(wheel->verdicts, wheel->targets);
    g_autoptr(json_t) untried_json = json_object();

    targets_to_json(untried, untried_json);
    return json_pack("{ss ss* ss* ss ss so s{ss so sb so sO}}", "cell", result->cell, "recipe",
                     result->recipe, "host", result->host, "wheel", wheel->file, "sha256",
                     wheel->sha256.hex, "run", verdict_to_json(result->run), "overall", "state",
                     state_name(overall.state), "gpus", json_from_strv(words_vector(overall.gpus)),
                     "jit_only", overall.jit_only, "summary",
                     json_from_text(as_this_run ? result->run->summary : overall.summary),
                     "untried", untried_json);
}

static void show_json(const GPtrArray *results)
{
    g_autoptr(json_t) all = json_pack("{si s[]}", "format", 0, "wheels");
    bool tested = false;

    for (guint i = 0; i < results->len; i++) {
        const BatchResult *result = results->pdata[i];
        json_array_append_new(json_object_get(all, "wheels"), result_to_json(result));
        tested |= result->run->state == STATE_TESTED || result->wheel->state == STATE_TESTED;
    }
    json_object_set_new(all, "format", json_integer(state_format(tested)));
    output_json(all);
}

static bool verify_on(const char *name, const Arguments *arguments, Batch batch, GPtrArray *results,
                      Status *trouble, const Job *job, GError **error)
{
    const GpuHostOptions options = {flag_text(arguments, "ssh-config"),
                                    flag_text(arguments, "python"),
                                    flag_is_set(arguments, "offline")};
    g_autoptr(GpuHost) host = gpu_host_open(name, &options, job, error);
    g_autoptr(Selection) there =
        host ? selection_make(arguments, (SelectionOptions){.installed = gpu_host_installed(host)},
                              error)
             : NULL;

    if (!there) {
        return false;
    }
    const Verifier verifier = gpu_host_verifier(host);
    batch.set = there->set;
    batch.host = &verifier;
    return batch_verify(&batch, results, trouble, job, error);
}

/* A host that fails does not keep the others from their runs. Returns the last such status. */
static Status verify_on_each(const Arguments *arguments, const Batch *batch, GPtrArray *results,
                             const Job *job)
{
    Status status = STATUS_OK;

    for (char **name = flag_list(arguments, "on"); name && *name && status != STATUS_INTERRUPTED;
         name++) {
        g_autoptr(GError) error = NULL;
        if (!verify_on(*name, arguments, *batch, results, &status, job, &error)) {
            output_line(stderr, "%s", error->message);
            status = error_status(error);
        }
    }
    return status;
}

static bool check_hosts(const Arguments *arguments, GError **error)
{
    char **hosts = flag_list(arguments, "on");

    for (char **host = hosts; host && *host; host++) {
        if (!connection_check_host(*host, error)) {
            return false;
        }
    }
    return hosts || !flag_text(arguments, "ssh-config") ||
           fail(error, STATUS_USAGE, "--ssh-config goes with --on");
}

static Status run(const Arguments *arguments, GError **error)
{
    bool elsewhere = flag_list(arguments, "on") != NULL;
    const char *python = elsewhere ? NULL : flag_text(arguments, "python");
    bool as_json = flag_equals(arguments, "format", "json");
    const Job job = output_job();
    g_autoptr(Selection) selection =
        check_hosts(arguments, error)
            ? selection_make(arguments, (SelectionOptions){.python = python}, error)
            : NULL;
    g_autoptr(GPtrArray) wheels =
        selection ? built_wheels_open(flag_text(arguments, "out"), error) : NULL;
    g_autoptr(GPtrArray) results = batch_results_new();

    if (!wheels) {
        return STATUS_USAGE;
    }
    const Batch batch = {
        .set = selection->set,
        .toolchain = {.cache = selection->cache,
                      .offline = python || flag_is_set(arguments, "offline")},
        .given = selection->given,
        .out = flag_text(arguments, "out"),
        .wheels = wheels,
        .show = as_json ? NULL : show,
    };
    Status trouble = STATUS_OK;
    selection_show_faults(selection);
    os_catch_interrupts();
    if (!elsewhere && !batch_verify(&batch, results, &trouble, &job, error)) {
        return STATUS_FAILED;
    }
    trouble = verify_on_each(arguments, &batch, results, &job) ?: trouble;
    if (results->len > 0) {
        (as_json ? show_json : show_standings)(results);
    }
    return recipe_set_status(
        selection->set, trouble ?: batch_status(results, flag_is_set(arguments, "require-gpu")));
}

static const Flag flags[] = {
    {"out", "DIR", VALUE_FOLDER, "Where the wheels are.", .fallback = "wheelhouse"},
    FLAG_ONLY,
    {"on", "[USER@]HOST[:PORT]", .help = "Run the wheels on another machine, reached with ssh.",
     .repeats = true},
    {"ssh-config", "FILE", VALUE_FILE, "What ssh reads in place of your own configuration.",
     .may_be_empty = true},
    {"python", "PATH", VALUE_FILE,
     .help = "Use this existing environment, for the cells that match it, and no network. With "
             "`--on`, it is a path on that machine."},
    {"require-gpu", .help = "Exit 4 unless every wheel ran on a GPU."},
    FLAG_SOURCE("Take upstream's tests from this source."),
    FLAG_CACHE("The folder for the environments and the sources."),
    {"offline", .help = "Download nothing."},
    FLAG_FORMAT("text", "json"),
    {0},
};

const Subcommand command_verify = {
    .name = "verify",
    .summary = "Run built wheels on a GPU, here or over ssh",
    .description = "Unpacks each built wheel, loads its device code on a GPU, runs the recipe's "
                   "checks and tests there, and "
                   "records the outcome beside the wheel.",
    .example = "matrix.yml --require-gpu",
    .operands = OPERAND_MATRIX,
    .flags = flags,
    .run = run,
};
