#include "base/files.h"
#include "base/job.h"
#include "base/path.h"
#include "base/text.h"
#include "cli/arguments.h"
#include "cli/output.h"
#include "os/fs.h"
#include "os/machine.h"
#include "os/process.h"
#include "plan/draft.h"
#include "verify/gpu.h"

/* No account can have this name, so a line left unedited runs nobody's code. */
#define UNKNOWN_HOME "_OWNER_/wheelmatrix@0000000000000000000000000000000000000000"
/* mk/plan.mk defines it in a clone from GitHub. */
#ifndef WHEELMATRIX_HOME
#define WHEELMATRIX_HOME UNKNOWN_HOME
#endif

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

static char *draft_for_this_machine(const Survey *survey, GError **error)
{
    g_autoptr(Compat) compat = compat_load(NULL, error);
    g_autofree char *python = ask_version("python3", "Python (3\\.(?:[7-9]|\\d\\d))\\.");
    g_autofree char *cuda = installed_cuda();
    g_autoptr(GPtrArray) gpus = gpu_list();
    const DraftMachine machine = {os_platform(), python, cuda,
                                  gpus->len ? ((Gpu *)gpus->pdata[0])->sm : 0};

    return compat ? draft_matrix(survey, &machine, compat) : NULL;
}

/* The working tree that holds the folder, or else the folder. */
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
            return g_strdup(folder);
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

static void advise(const Survey *survey, const char *uses)
{
    if (!survey->has_cuda_files) {
        puts("No .cu file was found. A wheel without device code fails its audit.");
    }
    if (!*survey->modules) {
        puts("No extension's name was found: list the compiled modules under verify.modules.");
    }
    if (g_str_equal(uses, UNKNOWN_HOME)) {
        puts("In the workflow's `uses` line, fill in wheelmatrix's repository and commit.");
    }
    puts("Commit both files, or the wheels' label says dirty. Then run `wheelmatrix build` on the "
         "matrix.");
}

static bool init(const char *folder, const char *uses, GError **error)
{
    g_autoptr(Survey) survey = survey_take(folder, error);
    g_autofree char *repository = find_repository(folder);
    g_autofree char *matrix_path = g_build_filename(folder, "matrix.yml", NULL);
    g_autofree char *workflow_path =
        g_build_filename(repository, ".github", "workflows", "wheels.yml", NULL);
    const char *inside = matrix_path + strlen(repository);
    g_autofree char *workflow =
        survey ? draft_workflow(inside + G_IS_DIR_SEPARATOR(*inside), uses, error) : NULL;
    g_autofree char *matrix = workflow ? draft_for_this_machine(survey, error) : NULL;

    if (matrix && is_taken(matrix_path) && is_taken(workflow_path)) {
        return fail(error, STATUS_USAGE, "%s and %s exist; remove one to have it drafted again",
                    matrix_path, workflow_path);
    }
    if (!matrix || !write_unless_taken(matrix_path, matrix, error) ||
        !write_unless_taken(workflow_path, workflow, error)) {
        return false;
    }
    advise(survey, uses);
    return true;
}

static Status run(const Arguments *arguments, GError **error)
{
    const char *operand = arguments_operands(arguments)[0];
    const char *uses = flag_text(arguments, "uses");
    g_autofree char *folder = path_absolute(operand ? operand : ".", NULL);

    return init(folder, uses ? uses : WHEELMATRIX_HOME, error) ? STATUS_OK : STATUS_FAILED;
}

static const Flag flags[] = {
    {"uses", "OWNER/NAME@COMMIT",
     .help = "Where the workflow finds wheelmatrix on GitHub. Default: where this copy came from, "
             "if that is known."},
    {0},
};

const Subcommand command_init = {
    .name = "init",
    .summary = "Draft a matrix and a workflow for a project",
    .description = "Drafts `matrix.yml` and a GitHub workflow for the project in DIR, or in the "
                   "current folder. It overwrites neither.",
    .example = "path/to/project",
    .operands = {"[DIR]", .kind = VALUE_FOLDER, .most = 1},
    .flags = flags,
    .run = run,
};
