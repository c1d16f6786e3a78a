#include "base/path.h"
#include "build/work_folder.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "cli/selection.h"
#include "os/process.h"

enum {
    MOST_CORES = 4096,
    MOST_SHARDS = 4096,
};

static bool read_shard(const char *text, BuildOptions *options, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(text, "/", 2);
    guint64 shard;
    guint64 shards;

    if (g_strv_length(parts) != 2 ||
        !g_ascii_string_to_unsigned(parts[1], 10, 1, MOST_SHARDS, &shards, NULL) ||
        !g_ascii_string_to_unsigned(parts[0], 10, 1, shards, &shard, NULL)) {
        return fail(error, STATUS_USAGE, "--shard is I/N, from 1/N to N/N, not '%s'", text);
    }
    options->shard = (int)shard;
    options->shards = (int)shards;
    return true;
}

static bool check_positive(const Arguments *arguments, const char *name, double value,
                           GError **error)
{
    return !flag_text(arguments, name) || value > 0 ||
           fail(error, STATUS_USAGE, "--%s must be more than zero", name);
}

static bool read_values(const Arguments *arguments, BuildOptions *options, GError **error)
{
    Budget *budget = &options->budget;
    const char *shard = flag_text(arguments, "shard");

    return flag_count(arguments, "jobs", MOST_CORES, &budget->cores, error) &&
           flag_size(arguments, "memory", &budget->memory, error) &&
           check_positive(arguments, "memory", (double)budget->memory, error) &&
           flag_duration(arguments, "deadline", &options->deadline, error) &&
           check_positive(arguments, "deadline", options->deadline, error) &&
           flag_duration(arguments, "step-timeout", &budget->step_seconds, error) &&
           check_positive(arguments, "step-timeout", budget->step_seconds, error) &&
           flag_size(arguments, "store-size", &options->store_limit, error) &&
           (!shard || read_shard(shard, options, error));
}

static void show_plan(const RecipeSet *set)
{
    for (guint i = 0; i < set->chosen->len; i++) {
        const Member *member = set->chosen->pdata[i];
        for (guint j = 0; j < member->plan->dropped->len; j++) {
            const Dropped *dropped = member->plan->dropped->pdata[j];
            g_autofree char *name = member_cell_name(member, dropped->cell);
            output_line(stdout, "dropped %s: %s", name, dropped->reason);
        }
    }
    for (guint i = 0; i < set->warnings->len; i++) {
        output_line(stdout, "warning: %s", (char *)set->warnings->pdata[i]);
    }
}

/* Before the folder is made, so that a refusal leaves nothing in a source. */
static bool check_work_folder(const RecipeSet *set, const BuildOptions *options, GError **error)
{
    for (guint i = 0; i < set->chosen->len; i++) {
        const Member *member = set->chosen->pdata[i];
        if (!work_folder_check(options, &member->recipe->source, error)) {
            return false;
        }
    }
    return true;
}

static bool override_glibc(const RecipeSet *set, const char *glibc, GError **error)
{
    for (guint i = 0; glibc && i < set->chosen->len; i++) {
        if (!recipe_override_glibc(((Member *)set->chosen->pdata[i])->recipe, glibc, error)) {
            return false;
        }
    }
    return true;
}

static Status build_selection(const Selection *selection, const BuildOptions *options,
                              GError **error)
{
    g_auto(Progress) progress;

    progress_init(&progress);
    show_plan(selection->set);
    selection_show_faults(selection);
    os_catch_interrupts();
    g_autoptr(Machine) machine = check_work_folder(selection->set, options, error)
                                     ? machine_open(options, &progress.display, error)
                                     : NULL;
    g_autoptr(Build) build = machine ? build_recipes(machine, selection->set, error) : NULL;
    if (!build) {
        return STATUS_FAILED;
    }
    progress_conclude(&progress, build);
    for (guint i = 0; i < selection->set->faulty->len; i++) {
        output_line(stdout, "%s was not built: its recipe has an error.",
                    ((const Member *)selection->set->faulty->pdata[i])->name);
    }
    return build->status;
}

static Status run(const Arguments *arguments, GError **error)
{
    g_autofree char *out = path_absolute(flag_text(arguments, "out"), NULL);
    const char *glibc = flag_text(arguments, "glibc");
    BuildOptions options = {
        .out = out,
        .work = flag_text(arguments, "work-dir"),
        .toolchain = {.python = flag_text(arguments, "python"),
                      .offline = flag_is_set(arguments, "offline")},
        .started = g_get_monotonic_time(),
        .remote = flag_text(arguments, "remote-cache"),
        .trace = flag_text(arguments, "trace"),
        .remote_read_only = flag_is_set(arguments, "remote-read-only"),
        .fail_fast = flag_is_set(arguments, "fail-fast"),
        .require_gpu = flag_is_set(arguments, "require-gpu"),
        .drop_environments = flag_is_set(arguments, "drop-environments"),
        .explain = flag_is_set(arguments, "explain"),
    };
    g_autoptr(Selection) selection =
        read_values(arguments, &options, error)
            ? selection_make(arguments,
                             (SelectionOptions){options.toolchain.python, .with_siblings = true},
                             error)
            : NULL;

    if (!selection || !override_glibc(selection->set, glibc, error)) {
        return STATUS_USAGE;
    }
    options.toolchain.cache = selection->cache;
    return build_selection(selection, &options, error);
}

static const Flag flags[] = {
    {"out", "DIR", VALUE_FOLDER, "Where the wheels go.", .fallback = "wheelhouse"},
    FLAG_ONLY,
    {"memory", "SIZE",
     .help = "The memory budget of the whole build. Default: nine tenths of what is free."},
    {"jobs", "N", .help = "How many cores to use. Default: all that this process may."},
    FLAG_CACHE("The folder for the store, the sources and the toolchains."),
    {"work-dir", "DIR", VALUE_FOLDER,
     .help = "Where cells are compiled. Default: `$WHEELMATRIX_WORK`, else `work` in the cache, or "
             "on Windows, where it must be short, `.wm` in your home."},
    {"store-size", "SIZE", .help = "Prune the store to this after a run that added to it.",
     .fallback = "20G"},
    FLAG_SOURCE("Build this source in place of the recipe's."),
    {"python", "PATH", VALUE_FILE,
     .help = "Use this existing environment, for the cells that match it."},
    {"glibc", "VERSION|host",
     .help = "Build for this glibc, or for this machine's, whatever the recipe's `build.glibc`."},
    {"offline", .help = "Download nothing."},
    {"drop-environments", .help = "Remove each environment after its last cell."},
    {"deadline", "TIME", .help = "Stop before this much time has passed, and exit 75."},
    {"step-timeout", "TIME", .help = "Fail a compiler step that runs longer.", .fallback = "3h"},
    {"shard", "I/N", .help = "Compile one share of the files, and make no wheel."},
    {"remote-cache", "URL", .help = "Share the store over HTTP or S3.", .may_be_empty = true},
    {"remote-read-only", .help = "Never write to the remote cache."},
    {"fail-fast", .help = "Stop every cell when one fails."},
    {"require-gpu", .help = "Exit 4 unless every wheel ran on a GPU."},
    {"explain", .help = "Say why each step had to be compiled."},
    {"trace", "FILE", VALUE_FILE,
     .help = "Write the steps and the memory over time, for Perfetto."},
    {0},
};

const Subcommand command_build = {
    .name = "build",
    .summary = "Build, tag, audit and verify the wheels of a matrix",
    .description = "Builds, tags and audits a wheel for each cell, and verifies it where a GPU "
                   "fits. It fetches the Pythons, torch and CUDA that the machine lacks, and "
                   "compiles only what the store does not hold.",
    .example = "matrix.yml --only 'cp312-*' --memory 8G",
    .operands = OPERAND_MATRIX,
    .flags = flags,
    .run = run,
};
