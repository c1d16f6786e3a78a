#include "compile/backend.h"

#include "base/asset.h"
#include "base/text.h"
#include "compile/causes.h"
#include "compile/habits.h"
#include "compile/overlay.h"
#include "compile/shim_config.h"
#include "compile/variables.h"
#include "io/files.h"
#include "io/json_file.h"
#include "os/fs.h"
#include "plan/cell_settings.h"
#include "protocol/tripwire.h"

enum {
    MOST_CALLS = 200,
    LONGEST_OUTPUT = 8 << 20, /* that is searched for a failure's cause */
};

/* What backend.py is to do, as that file describes it. */
static bool write_order(const CellBuild *build, const char *path, const char *failure,
                        GError **error)
{
    g_autoptr(GPtrArray) commands = cell_before(build->cell, build->recipe, build->commit);
    g_autofree char *dist = cell_build_path(build, "dist");
    json_t *before = json_array();
    g_autoptr(json_t) order =
        json_pack("{so so so so}", "before", before, "config_settings",
                  cell_config_settings(build->cell, build->recipe, build->commit), "dist",
                  json_from_text(dist), "failure", json_from_text(failure));

    for (guint i = 0; i < commands->len; i++) {
        json_array_append_new(before, json_from_strv(commands->pdata[i]));
    }
    return json_write(path, order, error);
}

static char *read_log_from(const Job *job, gint64 start)
{
    g_autoptr(FILE) log = job->log ? file_open(job->log, "rb", NULL) : NULL;
    char *text = g_malloc0(LONGEST_OUTPUT + 1);

    if (log && fseeko(log, MAX(start, file_size(job->log) - LONGEST_OUTPUT), SEEK_SET) == 0) {
        for (size_t i = fread(text, 1, LONGEST_OUTPUT, log); i > 0; i--) {
            text[i - 1] = text[i - 1] ?: ' ';
        }
    }
    return text;
}

/* One run of backend.py. */
typedef struct {
    const char *command;
    char **environment;
    gint64 log_start;
    char *printed;   /* by `needs` */
    GError *problem; /* as job_run saw it */
} Script;

static void script_clear(Script *script)
{
    g_free(script->printed);
    g_clear_error(&script->problem);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Script, script_clear)

/* False only if it could not be started. */
static bool script_run(Script *script, const CellBuild *build, const Job *job, GError **error)
{
    g_autofree char *program = cell_build_path(build, "backend.py");
    g_autofree char *customize = cell_build_path(build, "python/sitecustomize.py");
    g_autofree char *order = cell_build_path(build, "order.json");
    g_autofree char *failure = cell_build_path(build, "failure.json");
    g_autofree char *project = cell_build_project(build);
    g_autofree char *temporary = cell_build_path(build, "tmp");
    Command command = {
        ARGV(build->environment->python, "-B", "-s", program, script->command, order), project,
        script->environment, 0};

    if (!folder_make(temporary, error) || !write_order(build, order, failure, error) ||
        !file_write(program, asset_text("compile/backend.py"), -1, error) ||
        !file_write(customize, asset_text("compile/sitecustomize.py"), -1, error)) {
        return false;
    }
    script->log_start = job->log ? MAX(file_size(job->log), 0) : 0;
    job_run(job, &command, g_str_equal(script->command, "needs") ? &script->printed : NULL,
            &script->problem);
    return true;
}

/* Leaves in the tally only a failure that ended the build. */
static char *find_cause(const Script *script, const CellBuild *build, const Job *job, Tally *tally)
{
    g_autofree char *path = cell_build_path(build, "failure.json");
    g_autoptr(json_t) failure = json_read(path, NULL);
    g_autofree char *output = read_log_from(job, script->log_start);
    const char *words = json_text(failure, "words");
    BuildEnd end = {output, words ?: "", json_flag(failure, "after_tool")};

    if (words) {
        job_log(job, "%s", json_text(failure, "traceback"));
    }
    if (causes_include_call(&end, tally)) {
        return g_strdup(tally->failure);
    }
    tally_forget_failure(tally);
    g_autofree char *cause = words ? causes_describe(&end) : g_strdup(script->problem->message);
    return g_strconcat("the project's build: ", cause, NULL);
}

static void script_explain(Script *script, const CellBuild *build, const Job *job, Tally *tally,
                           GError **error)
{
    g_autofree char *tree = cell_build_path(build, "source");

    /* A build that was stopped from outside has survived all that it tried until then. */
    if (error_status(script->problem) == STATUS_INTERRUPTED &&
        (!tally->failure || tally->doubt.file)) {
        tally_forget_failure(tally);
        g_propagate_error(error, g_steal_pointer(&script->problem));
        return;
    }
    g_autofree char *cause = find_cause(script, build, job, tally);
    g_autofree char *habit =
        tally->cause <= CAUSE_SOURCE ? habits_explain(cause, &build->recipe->source, tree) : NULL;
    g_autofree char *message = habit ? g_strjoin("\n", habit, cause, NULL) : g_strdup(cause);
    g_autofree char *shown = text_printable(message);
    error_set(error, tally->refused ? STATUS_REJECTED : STATUS_FAILED, "%s", shown);
}

static bool has_setuptools(const Environment *environment)
{
    char **package = environment->packages;

    while (*package && !g_str_has_prefix(*package, "setuptools==")) {
        package++;
    }
    return *package != NULL;
}

GStrv backend_needs(const CellBuild *build, const Job *job, GError **error)
{
    g_autofree char *project = cell_build_project(build);
    g_autofree char *modern = g_build_filename(project, "pyproject.toml", NULL);
    g_autofree char *legacy = g_build_filename(project, "setup.py", NULL);
    g_auto(GStrv) variables = variables_for_backend(build);
    g_autoptr(GPtrArray) before = cell_before(build->cell, build->recipe, build->commit);
    g_auto(Script) script = {.command = "needs", .environment = variables};

    if (file_size(modern) < 0 && file_size(legacy) < 0 && before->len == 0) {
        error_set(error, STATUS_FAILED,
                  "the source has no pyproject.toml and no setup.py; if the project lies in a "
                  "folder of it, name that as source.subdirectory");
        return NULL;
    }
    if (file_size(modern) < 0) {
        return g_strdupv(
            (char *[]){has_setuptools(build->environment) ? NULL : "setuptools", NULL});
    }
    if (!script_run(&script, build, job, error)) {
        return NULL;
    }
    if (script.problem) {
        script_explain(&script, build, job, &(Tally){0}, error);
        return NULL;
    }
    /* A program that the backend ran may have printed lines of its own. */
    g_autofree char *last = text_match("^(.+)\\s*\\z", script.printed);
    g_autoptr(json_t) list = json_loads(last ?: "", 0, NULL);
    return json_to_strv(list);
}

static char *find_wheel(const char *folder, GError **error)
{
    g_auto(GStrv) names = folder_list(folder);

    for (char **name = names; *name; name++) {
        if (g_str_has_suffix(*name, ".whl")) {
            return g_build_filename(folder, *name, NULL);
        }
    }
    error_set(error, STATUS_FAILED, "the project's build ended without a wheel");
    return NULL;
}

static bool write_python_free(const CellBuild *build, GError **error)
{
    g_autofree char *stand_in = cell_build_path(build, PYTHON_FREE_HEADER);
    g_autofree char *probe = cell_build_path(build, PYTHON_FREE_FOLDER "/extension.cpp");
    g_autofree char *blanks = cell_build_path(build, PYTHON_FREE_BLANKS "/ATen");
    bool ok = true;

    for (const char *const *name =
             ARGV("Functions.h", "MethodOperators.h", "NativeFunctions.h", "Operators.h");
         ok && *name; name++) {
        g_autofree char *blank = g_build_filename(blanks, *name, NULL);
        ok = file_write(blank, "", 0, error);
    }
    return ok && file_write(stand_in, asset_text("compile/python_free.inc"), -1, error) &&
           file_write(probe, "#include <torch/extension.h>\n", -1, error);
}

static bool prepare(const CellBuild *build, const ShimConfig *config, GStrv *environment,
                    GError **error)
{
    g_autofree char *dist = cell_build_path(build, "dist");

    if (config->tripwire) {
        tripwire_set(environment, config->tripwire);
    }
    return overlay_make(build, error) && folder_make(dist, error) &&
           (!config->python_free || write_python_free(build, error)) &&
           shim_config_save(config, g_environ_getenv(*environment, SHIM_CONFIG_VARIABLE), error);
}

char *backend_build(const CellBuild *build, Server *server, Client *client, Budget budget,
                    GError **error)
{
    /* Enough that the scheduler sees every file, as long as waiting shims stay a small part. */
    gint64 calls = CLAMP(budget.memory / (128 * MIB), budget.cores + 2, MOST_CALLS);
    g_autofree char *dist = cell_build_path(build, "dist");
    g_autofree char *tripwire_path = cell_build_path(build, "tripwire");
    g_autoptr(FILE) tripwire = file_open(tripwire_path, "wb", error);

    if (!tripwire) {
        return NULL;
    }
    g_autofree char *alias = os_open_file_alias(tripwire);
    g_autoptr(ShimConfig) config =
        shim_config_of(build, server, server_admit(server, client), alias);
    g_auto(GStrv) environment = variables_for_build(build, (int)calls);
    bool ok = prepare(build, config, &environment, error);
    g_auto(Script) script = {.command = "build", .environment = environment};

    ok = ok && script_run(&script, build, client->tenant.job, error);
    server_dismiss(server, client);
    if (script.problem) {
        script_explain(&script, build, client->tenant.job, &client->tally, error);
        return NULL;
    }
    if (client->tally.doubt.file) {
        tally_forget_failure(&client->tally);
    }
    return ok ? find_wheel(dist, error) : NULL;
}
