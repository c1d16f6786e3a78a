#include "base/text.h"
#include "cli/command.h"
#include "cli/progress.h"
#include "os/process.h"
#include "store/upkeep.h"

#define DEFAULT_STEP_SECONDS (3 * 3600)

typedef struct {
    char *out, *memory, *cache, *source, *deadline, *shard, *remote, *python, *trace;
    char *step_timeout, *store_size, *jobs;
    GStrv only;
    gboolean remote_read_only, fail_fast, require_gpu, offline, drop_environments, explain;
} Flags;

static void flags_clear(Flags *flags)
{
    char *texts[] = {flags->out,      flags->memory,       flags->cache,      flags->source,
                     flags->deadline, flags->shard,        flags->remote,     flags->python,
                     flags->trace,    flags->step_timeout, flags->store_size, flags->jobs};

    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_free(texts[i]);
    }
    g_strfreev(flags->only);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Flags, flags_clear)

static GStrv parse_flags(char **argv, Flags *flags, GError **error)
{
    const GOptionArg text = G_OPTION_ARG_FILENAME;
    const GOptionArg none = G_OPTION_ARG_NONE;
    const GOptionEntry options[] = {
        {"out", 0, 0, text, &flags->out, "Where the wheels go (wheelhouse)", "DIR"},
        {"only", 0, 0, G_OPTION_ARG_STRING_ARRAY, &flags->only, "Only cells whose id matches",
         "GLOB"},
        {"memory", 0, 0, text, &flags->memory, "The budget of the whole build (what is free)",
         "8G"},
        {"jobs", 0, 0, text, &flags->jobs, "Cores to use (all that we may)", "N"},
        {"cache-dir", 0, 0, text, &flags->cache, "Where the store and the toolchains lie", "DIR"},
        {"store-size", 0, 0, text, &flags->store_size, "Prune the store to this (20G)", "SIZE"},
        {"source", 0, 0, text, &flags->source, "Build this source instead", "PATH_OR_URL[@COMMIT]"},
        {"python", 0, 0, text, &flags->python, "Use this existing environment, and no download",
         "PATH"},
        {"offline", 0, 0, none, &flags->offline, "Download nothing", NULL},
        {"drop-environments", 0, 0, none, &flags->drop_environments,
         "Remove each environment after its last cell", NULL},
        {"deadline", 0, 0, text, &flags->deadline, "Stop in time, with exit 75", "5h30m"},
        {"step-timeout", 0, 0, text, &flags->step_timeout, "Fail a step that runs longer (3h)",
         "TIME"},
        {"shard", 0, 0, text, &flags->shard, "Compile one share of the files, and no wheel", "I/N"},
        {"remote-cache", 0, 0, text, &flags->remote, "Share the store over HTTP or S3", "URL"},
        {"remote-read-only", 0, 0, none, &flags->remote_read_only, "Never write to it", NULL},
        {"fail-fast", 0, 0, none, &flags->fail_fast, "Stop all cells when one fails", NULL},
        {"require-gpu", 0, 0, none, &flags->require_gpu, "Exit 4 unless every wheel ran on a GPU",
         NULL},
        {"explain", 0, 0, none, &flags->explain, "Say why each step missed the store", NULL},
        {"trace", 0, 0, text, &flags->trace, "Write a trace that Perfetto opens", "FILE"},
        G_OPTION_ENTRY_NULL,
    };
    Usage usage = {"MATRIX", "Builds, tags, audits and verifies the wheels of a matrix.", options,
                   1, 1};

    return command_parse(argv, &usage, error);
}

static bool parse_count(const char *text, guint64 most, int *count)
{
    guint64 number;
    bool ok = g_ascii_string_to_unsigned(text, 10, 1, most, &number, NULL);

    *count = ok ? (int)number : 0;
    return ok;
}

static bool parse_shard(const char *text, BuildOptions *options, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(text, "/", 2);

    return (g_strv_length(parts) == 2 && parse_count(parts[1], 4096, &options->shards) &&
            parse_count(parts[0], options->shards, &options->shard)) ||
           fail(error, STATUS_USAGE, "--shard is I/N, from 1/N to N/N, not '%s'", text);
}

static bool positive(double value, const char *flag, GError **error)
{
    return value > 0 || fail(error, STATUS_USAGE, "%s must be more than nothing", flag);
}

static bool parse_values(const Flags *flags, BuildOptions *options, GError **error)
{
    Budget *budget = &options->budget;

    if (flags->jobs && !parse_count(flags->jobs, 4096, &budget->cores)) {
        return fail(error, STATUS_USAGE, "--jobs is a number of cores, not '%s'", flags->jobs);
    }
    return (!flags->memory || (size_parse(flags->memory, &budget->memory, error) &&
                               positive((double)budget->memory, "--memory", error))) &&
           (!flags->deadline || (duration_parse(flags->deadline, &options->deadline, error) &&
                                 positive(options->deadline, "--deadline", error))) &&
           (!flags->step_timeout ||
            (duration_parse(flags->step_timeout, &budget->step_seconds, error) &&
             positive(budget->step_seconds, "--step-timeout", error))) &&
           (!flags->store_size || size_parse(flags->store_size, &options->store_limit, error)) &&
           (!flags->shard || parse_shard(flags->shard, options, error));
}

static Plan *make_plan(const Recipe *recipe, const Flags *flags, const char *cache, GError **error)
{
    if (!flags->python) {
        return plan_make(recipe, flags->only, NULL, error);
    }
    g_autoptr(Environment) given = environment_inspect(flags->python, cache, &(Job){0}, error);
    return given ? plan_make(recipe, flags->only,
                             &(PlanGiven){given->series, given->torch_version, given->torch_cuda},
                             error)
                 : NULL;
}

static void show_plan(const Plan *plan)
{
    for (guint i = 0; i < plan->dropped->len; i++) {
        const Dropped *dropped = plan->dropped->pdata[i];
        printf("dropped %s: %s\n", dropped->cell->id, dropped->reason);
    }
    for (guint i = 0; i < plan->warnings->len; i++) {
        printf("warning: %s\n", (char *)plan->warnings->pdata[i]);
    }
}

static Status build(const char *matrix, const Flags *flags, const BuildOptions *options,
                    GError **error)
{
    g_autoptr(Recipe) recipe = recipe_load(matrix, error);

    if (!recipe || (flags->source && !recipe_override_source(recipe, flags->source, error))) {
        return STATUS_USAGE;
    }
    g_autoptr(Plan) plan = make_plan(recipe, flags, options->toolchain.cache, error);
    if (!plan) {
        return STATUS_USAGE;
    }
    show_plan(plan);
    g_auto(Progress) progress;
    progress_init(&progress);
    os_catch_interrupts();
    g_autoptr(Run) run = run_build(options, recipe, plan, &progress.audience, error);
    if (!run) {
        return STATUS_FAILED;
    }
    progress_conclude(&progress, run);
    return run->status;
}

Status command_build(char **argv, GError **error)
{
    gint64 started = g_get_monotonic_time();
    g_auto(Flags) flags = {0};
    g_auto(GStrv) operands = parse_flags(argv, &flags, error);
    g_autofree char *cache = command_cache_folder(flags.cache);
    g_autofree char *out = g_canonicalize_filename(flags.out ? flags.out : "wheelhouse", NULL);
    BuildOptions options = {
        .out = out,
        .toolchain = {cache, flags.python, flags.offline},
        .budget = {.step_seconds = DEFAULT_STEP_SECONDS},
        .started = started,
        .store_limit = STORE_DEFAULT_LIMIT,
        .remote = flags.remote && *flags.remote ? flags.remote : NULL,
        .trace = flags.trace,
        .remote_read_only = flags.remote_read_only,
        .fail_fast = flags.fail_fast,
        .require_gpu = flags.require_gpu,
        .drop_environments = flags.drop_environments,
        .explain = flags.explain,
    };

    return operands && parse_values(&flags, &options, error)
               ? build(operands[0], &flags, &options, error)
               : STATUS_USAGE;
}
