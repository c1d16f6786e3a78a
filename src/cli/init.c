#include "base/escape.h"
#include "base/path.h"
#include "base/text.h"
#include "cli/arguments.h"
#include "cli/output.h"
#include "compat/gpu.h"
#include "init/draft.h"
#include "init/draft_checks.h"
#include "io/files.h"
#include "io/job.h"
#include "io/program.h"
#include "os/fs.h"
#include "os/machine.h"
#include "os/process.h"
#include "os/traits.h"
#include "plan/source_spec.h"
#include "source/source.h"

/* No account can have this name, so a line left unedited runs nobody's code. */
#define UNKNOWN_HOME "_OWNER_/wheelmatrix@0000000000000000000000000000000000000000"
/* mk/plan.mk defines it in a clone from GitHub. */
#ifndef WHEELMATRIX_HOME
#define WHEELMATRIX_HOME UNKNOWN_HOME
#endif
#define CHECKS "checks.py"
#define SCHEMA "matrix.schema.json"

/* The version that a program reports, or NULL where there is no such program. */
static char *ask_version(const char *program, const char *pattern)
{
    const Command command = {.argv = ARGV(program, "--version"), .timeout = 10};
    g_autofree char *output = NULL;

    return job_run(&(Job){0}, &command, &output, NULL) ? text_match(pattern, output) : NULL;
}

static char *installed_cuda(void)
{
    const char *home = g_getenv("CUDA_HOME");
    g_autofree char *at_home =
        g_build_filename(home ? home : "/usr/local/cuda", "bin", "nvcc", NULL);
    g_autofree char *on_path = home ? NULL : os_program_find("nvcc", NULL);

    return ask_version(on_path ? on_path : at_home, "release (\\d+\\.\\d+)");
}

/* On GitHub, where that is known, so that the file serves on every machine. Otherwise the copy
 * that came with this program: installed, or in its checkout. */
static char *schema_address(const char *uses)
{
    g_auto(GStrv) home = g_strsplit(uses, "@", 2);
    g_autofree char *program = os_program_beside("wheelmatrix");

    if (!g_str_equal(uses, UNKNOWN_HOME)) {
        return g_strdup_printf("https://raw.githubusercontent.com/%s/%s/schema/" SCHEMA, home[0],
                               home[1]);
    }
    for (const char *const *place = ARGV("../../share/wheelmatrix/" SCHEMA, "../../schema/" SCHEMA,
                                         "../../../schema/" SCHEMA);
         program && *place; place++) {
        g_autofree char *path = path_absolute(*place, program);
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
            return g_filename_to_uri(path, NULL, NULL);
        }
    }
    return NULL;
}

static char *draft_for_this_machine(const Survey *survey, const SourceSpec *release,
                                    const char *uses, const char *checks, GError **error)
{
    g_autoptr(Compat) compat = compat_load(NULL, error);
    g_autofree char *interpreter = program_find_python();
    g_autofree char *python =
        interpreter ? ask_version(interpreter, "Python (3\\.(?:[7-9]|\\d\\d))\\.") : NULL;
    g_autofree char *cuda = installed_cuda();
    g_autoptr(GPtrArray) gpus = gpu_list();
    g_autofree char *schema = schema_address(uses);
    const DraftMachine machine = {
        os_platform(), python, cuda, gpus->len ? ((Gpu *)gpus->pdata[0])->sm : 0, schema, checks};

    return compat ? draft_matrix(survey, release, &machine, compat) : NULL;
}

/* The working tree that holds the folder, or NULL. */
static char *find_repository(const char *folder)
{
    char *current = g_strdup(folder);

    for (;;) {
        g_autofree char *mark = g_build_filename(current, ".git", NULL);
        if (g_file_test(mark, G_FILE_TEST_EXISTS)) {
            return current;
        }
        g_autofree char *child = current;
        current = g_path_get_dirname(child);
        if (g_str_equal(current, child)) {
            g_free(current);
            return NULL;
        }
    }
}

static bool is_taken(const char *path)
{
    return g_file_test(path, G_FILE_TEST_EXISTS) || os_is_link(path);
}

static bool write_unless_taken(const char *path, const char *text, GError **error)
{
    bool taken = is_taken(path);

    if (!taken && !file_write(path, text, -1, error)) {
        return false;
    }
    output_line(stdout, taken ? "Kept %s, which is already there." : "Wrote %s", path);
    return true;
}

/* The shortest path that the user's shell takes for the file. */
static char *path_to_paste(const char *path)
{
    g_autofree char *here = path_absolute(".", NULL);
    const char *below = path_below(path, here);

    return escape_shell(below && *below != '-' ? below : path, os_is_windows());
}

static void advise(const Survey *survey, const char *uses, bool in_repository, const char *matrix)
{
    g_autofree char *path = path_to_paste(matrix);

    if (!survey->has_cuda_files) {
        puts("No .cu file was found. A wheel without device code fails its audit.");
    }
    if (*survey->settings) {
        g_autofree char *settings = g_strjoinv(", ", survey->settings);
        output_line(
            stdout,
            survey->route == ROUTE_UNKNOWN
                ? "CMake should get %s. If the build does not pass that itself, patch it in."
                : "The draft sets the project's options for a CUDA build: %s.",
            settings);
    } else if (survey->route != ROUTE_NONE) {
        puts("No option that turns CUDA on was found. If the project has one, set it in "
             "build.config-settings or build.env.");
    }
    if (*survey->switches) {
        puts("setup.py reads variables, which the draft lists. Set those that it needs in "
             "build.env.");
    }
    if (survey->names_targets) {
        puts("setup.py has -gencode or -arch flags of its own. A wheel must hold just its cell's "
             "targets: "
             "list the same under `arch`, or patch the flags out.");
    }
    if (!*survey->modules) {
        puts("No extension's name was found. To load each, list them under verify.modules; the "
             "first wheel's files show their names.");
    }
    if (g_str_equal(uses, UNKNOWN_HOME)) {
        puts("In the workflow's `uses` line, fill in wheelmatrix's repository and commit, which "
             "--uses OWNER/NAME@COMMIT also sets.");
    }
    if (in_repository) {
        puts("Commit the drafts, or the wheels' label says dirty.");
    }
    output_line(stdout, "Next: wheelmatrix build %s", path);
}

/* A fetch would say that the source is not pinned, which the draft is about to change. */
static void say_nothing(const Job *job G_GNUC_UNUSED, const char *line G_GNUC_UNUSED)
{
}

/* Fetches the release into the cache, where a build finds it, and pins it. */
static Survey *survey_release(const Arguments *arguments, SourceSpec *release, GError **error)
{
    g_autofree char *cache = arguments_cache_folder(arguments);
    g_autoptr(Source) source =
        source_spec_of_release(flag_text(arguments, "pypi"), release, error)
            ? source_fetch_for(release, cache, NULL, false, &(Job){.say = say_nothing}, error)
            : NULL;

    if (!source) {
        return NULL;
    }
    release->sha256 = g_strdup(source->digest.hex);
    return survey_take(source->snapshot, error);
}

static bool init(const Survey *survey, const SourceSpec *release, const char *folder,
                 const char *uses, GError **error)
{
    g_autofree char *repository = find_repository(folder);
    const char *top = repository ? repository : folder;
    g_autofree char *matrix_path = path_absolute("matrix.yml", folder);
    g_autofree char *workflow_path = path_absolute(".github/workflows/wheels.yml", top);
    g_autofree char *workflow = draft_workflow(path_below(matrix_path, top), uses, error);
    g_autofree char *checks_path = path_absolute(CHECKS, folder);
    g_autofree char *checks =
        !is_taken(matrix_path) && !is_taken(checks_path) ? draft_checks(survey) : NULL;
    g_autofree char *matrix =
        workflow ? draft_for_this_machine(survey, release, uses, checks ? CHECKS : NULL, error)
                 : NULL;

    if (matrix && is_taken(matrix_path) && is_taken(workflow_path)) {
        return fail(error, STATUS_USAGE, "%s and %s exist; remove one to have it drafted again",
                    matrix_path, workflow_path);
    }
    if (!matrix || !write_unless_taken(matrix_path, matrix, error) ||
        (checks && !write_unless_taken(checks_path, checks, error)) ||
        !write_unless_taken(workflow_path, workflow, error)) {
        return false;
    }
    advise(survey, uses, repository && !release->location, matrix_path);
    return true;
}

static Status run(const Arguments *arguments, GError **error)
{
    const char *operand = arguments_operands(arguments)[0];
    const char *uses = flag_text(arguments, "uses");
    g_autofree char *folder = path_absolute(operand ? operand : ".", NULL);
    g_auto(SourceSpec) release = {0};
    g_autoptr(Survey) survey = flag_text(arguments, "pypi")
                                   ? survey_release(arguments, &release, error)
                                   : survey_take(folder, error);

    return survey && init(survey, &release, folder, uses ? uses : WHEELMATRIX_HOME, error)
               ? STATUS_OK
               : STATUS_FAILED;
}

static const Flag flags[] = {
    {"pypi", "NAME==VERSION",
     .help = "Draft for this source release on PyPI. DIR then only receives the drafts."},
    FLAG_CACHE("Where that release is downloaded to."),
    {"uses", "OWNER/NAME@COMMIT",
     .help = "Where the workflow finds wheelmatrix on GitHub. Default: where this copy came from, "
             "if that is known."},
    {0},
};

const Subcommand command_init = {
    .name = "init",
    .summary = "Draft a matrix file and a workflow for a project",
    .description = "Drafts `matrix.yml`, a GitHub workflow and, if it has torch operators, "
                   "`checks.py` for the project in DIR, or in the "
                   "current folder. It overwrites none of them.",
    .example = "path/to/project",
    .operands = {"[DIR]", .kind = VALUE_FOLDER, .most = 1},
    .flags = flags,
    .run = run,
};
