#include "verify/verify.h"

#include "base/files.h"
#include "cli/command.h"
#include "os/machine.h"
#include "os/process.h"
#include "source/source.h"
#include "verify/folder.h"
#include "verify/record.h"

typedef struct {
    char *out, *python, *cache, *source, *format;
    GStrv only;
    gboolean offline, require_gpu;
} Flags;

static void flags_clear(Flags *flags)
{
    g_free(flags->out);
    g_free(flags->python);
    g_free(flags->cache);
    g_free(flags->source);
    g_free(flags->format);
    g_strfreev(flags->only);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Flags, flags_clear)

typedef struct {
    const Recipe *recipe;
    ToolchainOptions toolchain;
    const Environment *given; /* by --python, or NULL */
    const char *out;
    bool json;
    json_t *results;
    int verified, audited, failed;
} Run;

/* Lays out the patched source in `scratch`, and returns the project's folder in it. */
static char *prepare_project(const Run *run, const Cell *cell, const char *scratch, const Job *job,
                             GError **error)
{
    const SourceSpec *spec = &run->recipe->source;
    g_autoptr(Source) source =
        source_fetch_for(spec, run->toolchain.cache, run->out, run->toolchain.offline, job, error);
    g_autofree char *tree = g_build_filename(scratch, "source", NULL);

    if (!source || !source_prepare(source, run->recipe, cell, tree, error)) {
        g_prefix_error(error, "upstream's tests need the source (see --source): ");
        return NULL;
    }
    return g_build_filename(tree, spec->subdirectory, NULL);
}

static json_t *run_wheel(const Run *run, const CellWheel *match, const Job *job, GError **error)
{
    g_autofree char *work = g_build_filename(run->toolchain.cache, "work", NULL);
    g_autoptr(Scratch) scratch = folder_make_unique(work, "verify-", error);
    g_autoptr(Environment) provided = NULL;
    g_autofree char *project = NULL;

    if (!scratch) {
        return NULL;
    }
    if (!run->given) {
        provided = environment_provide(&run->toolchain, run->recipe, match->cell, NULL, job, error);
        if (!provided) {
            return NULL;
        }
    }
    if (*run->recipe->verify.pytest) {
        project = prepare_project(run, match->cell, scratch, job, error);
        if (!project) {
            return NULL;
        }
    }
    VerifyInputs inputs = {.spec = &run->recipe->verify,
                           .environment = provided ? provided : run->given,
                           .project = project,
                           .scratch = scratch};
    return verify_wheel(match->wheel, &inputs, job, error);
}

/* `state` is what all of the wheel's runs add up to. */
static void show(const char *name, const json_t *outcome, const json_t *state, const char *log)
{
    g_autofree char *text = verify_describe(outcome);
    bool failed = g_str_equal(json_text(outcome, "state"), "failed");

    printf("%s: %s\n%s\n", json_text(outcome, "state"), name, text);
    if (failed) {
        printf("log: %s\n", log);
    } else if (g_str_equal(json_text(state, "state"), "failed")) {
        g_autofree char *earlier = verify_describe(state);
        printf("It stays failed, for an earlier run: %s\n", earlier);
    }
    putchar('\n');
}

static bool verify_one(Run *run, const CellWheel *match, GError **error)
{
    g_autofree char *name = g_path_get_basename(match->wheel);
    g_autofree char *log = g_strdup_printf("%s/logs/%s.verify.log", run->out, match->cell->id);
    Job job = {.log = log};
    Digest sha256;

    if (!digest_of_file(match->wheel, &sha256, error) || !file_write(log, "", 0, error)) {
        return false;
    }
    g_autoptr(json_t) outcome = run_wheel(run, match, &job, error);
    if (!outcome || !record_add(run->out, name, &sha256, outcome, error)) {
        return false;
    }
    g_autoptr(json_t) state = record_state(run->out, &sha256, error);
    if (!state) {
        return false;
    }
    run->failed += g_str_equal(json_text(state, "state"), "failed");
    run->audited += g_str_equal(json_text(outcome, "state"), "audited");
    run->verified += g_str_equal(json_text(outcome, "state"), "verified");
    json_array_append_new(run->results, json_pack("{ss so ss sO sO}", "cell", match->cell->id,
                                                  "wheel", json_from_text(name), "sha256",
                                                  sha256.hex, "run", outcome, "overall", state));
    if (!run->json) {
        show(name, outcome, state, log);
    }
    return true;
}

static bool verify_all(Run *run, const Plan *plan, GError **error)
{
    g_autoptr(GArray) matches = folder_match_wheels(run->out, run->recipe, plan, error);

    for (guint i = 0; matches && i < matches->len; i++) {
        const CellWheel *match = &g_array_index(matches, CellWheel, i);
        if (!match->wheel || !g_str_equal(match->cell->os, os_platform())) {
            fprintf(stderr, "skipped %s: %s\n", match->cell->id,
                    match->wheel ? "it is for another platform" : "it has no wheel");
        } else if (!verify_one(run, match, error)) {
            return false;
        }
    }
    return matches && (json_array_size(run->results) ||
                       fail(error, STATUS_USAGE,
                            "%s holds no wheel of %s for this machine; build first, or see --out",
                            run->out, run->recipe->name));
}

static Status conclude(const Run *run, bool require_gpu)
{
    if (run->json) {
        g_autoptr(json_t) all = json_pack("{si sO}", "format", 1, "wheels", run->results);
        json_print(all);
    }
    if (run->failed) {
        return STATUS_REJECTED;
    }
    return run->verified && !(require_gpu && run->audited) ? STATUS_OK : STATUS_NO_GPU;
}

static Plan *make_plan(const Run *run, char *const *only, GError **error)
{
    if (!run->given) {
        return plan_make(run->recipe, only, NULL, error);
    }
    PlanGiven given = {run->given->series, run->given->torch_version, run->given->torch_cuda};
    return plan_make(run->recipe, only, &given, error);
}

static Status verify_recipe(const Recipe *recipe, const Flags *flags, GError **error)
{
    g_autofree char *cache = command_cache_folder(flags->cache);
    g_autoptr(json_t) results = json_array();
    Job job = {0};
    g_autoptr(Environment) given =
        flags->python ? environment_inspect(flags->python, cache, &job, error) : NULL;
    Run run = {.recipe = recipe,
               .toolchain = {.cache = cache, .offline = flags->offline || flags->python},
               .given = given,
               .out = flags->out ? flags->out : "wheelhouse",
               .json = g_strcmp0(flags->format, "json") == 0,
               .results = results};
    g_autoptr(Plan) plan = given || !flags->python ? make_plan(&run, flags->only, error) : NULL;

    return plan && verify_all(&run, plan, error) ? conclude(&run, flags->require_gpu)
                                                 : STATUS_FAILED;
}

Status command_verify(char **argv, GError **error)
{
    g_auto(Flags) flags = {0};
    const GOptionEntry options[] = {
        {"out", 0, 0, G_OPTION_ARG_FILENAME, &flags.out, "Where the wheels are (wheelhouse)",
         "DIR"},
        {"only", 0, 0, G_OPTION_ARG_STRING_ARRAY, &flags.only, "Only cells whose id matches",
         "GLOB"},
        {"python", 0, 0, G_OPTION_ARG_FILENAME, &flags.python,
         "Use this existing environment, and no network", "PATH"},
        {"require-gpu", 0, 0, G_OPTION_ARG_NONE, &flags.require_gpu,
         "Exit 4 unless every wheel ran on a GPU", NULL},
        {"source", 0, 0, G_OPTION_ARG_FILENAME, &flags.source,
         "Take upstream's tests from this source", "PATH_OR_URL[@COMMIT]"},
        {"cache-dir", 0, 0, G_OPTION_ARG_FILENAME, &flags.cache,
         "Where environments and sources are kept", "DIR"},
        {"offline", 0, 0, G_OPTION_ARG_NONE, &flags.offline, "Download nothing", NULL},
        {"format", 0, 0, G_OPTION_ARG_STRING, &flags.format, "text (the default) or json", "NAME"},
        G_OPTION_ENTRY_NULL,
    };
    Usage usage = {"MATRIX", "Runs built wheels on this machine's GPU.", options, 1, 1};
    g_auto(GStrv) operands = command_parse(argv, &usage, error);

    if (!operands) {
        return STATUS_USAGE;
    }
    if (flags.format && !g_strv_contains(ARGV("text", "json"), flags.format)) {
        error_set(error, STATUS_USAGE, "--format is text or json, not '%s'", flags.format);
        return STATUS_USAGE;
    }
    g_autoptr(Recipe) recipe = recipe_load(operands[0], error);
    if (!recipe || (flags.source && !recipe_override_source(recipe, flags.source, error))) {
        return STATUS_USAGE;
    }
    os_catch_interrupts();
    return verify_recipe(recipe, &flags, error);
}
