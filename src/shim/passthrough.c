#include "shim/passthrough.h"

#include "base/path.h"
#include "os/fs.h"
#include "os/traits.h"
#include "shim/execution.h"
#include "shim/step_folder.h"
#include "shim/unwatched.h"

static GPtrArray *real_command(const ShimConfig *config, const Call *call)
{
    GPtrArray *argv = words_new();

    g_ptr_array_add(argv, path_native(call->nvcc ? config->nvcc : call->host));
    if (call->nvcc && !call->foreign_host) {
        words_add(argv, "-ccbin");
        g_ptr_array_add(argv, path_native(call->host));
    }
    words_extend(argv, call->retargeted ? call->untargeted : call->given);
    if (call->retargeted) {
        words_extend(argv, call->targets);
    }
    return argv;
}

/* nvcc refuses a -ccbin that is not the cl on PATH, and a wrapper may look for gcc there. */
static void hide_shims(const ShimConfig *config)
{
    const char *path = g_getenv("PATH");
    g_auto(GStrv) folders = g_strsplit(path ? path : "", G_SEARCHPATH_SEPARATOR_S, -1);
    g_autoptr(GPtrArray) kept = words_new();

    for (char **folder = folders; *folder; folder++) {
        if (!path_equal(*folder, config->shims)) {
            words_add(kept, *folder);
        }
    }
    g_autofree char *search = words_join(kept, G_SEARCHPATH_SEPARATOR_S);
    g_setenv("PATH", search, TRUE);
}

void passthrough_replace(const ShimConfig *config, const Call *call, GError **error)
{
    g_autoptr(GPtrArray) argv = real_command(config, call);

    hide_shims(config);
    os_process_replace((const char *const *)words_vector(argv), error);
}

static void enter_lease(const ShimConfig *config)
{
    hide_shims(config);
    g_setenv(SHIM_NESTED_VARIABLE, "1", TRUE);
}

int passthrough_query(const ShimConfig *config, const Call *call, GString *inputs, GError **error)
{
    g_autoptr(GPtrArray) argv = real_command(config, call);
    g_autoptr(Observation) observation = observation_new(config, (Venue){0});
    OsSpawn spawn = {(const char *const *)words_vector(argv), .inherit_input = true,
                     .watcher = observation_watcher(observation)};
    OsExit end = {.code = 1};

    enter_lease(config);
    g_autoptr(OsProcess) process = os_process_start(&spawn, error);
    if (process && os_process_wait(process, -1, &end)) {
        g_auto(Observed) observed = observation_conclude(observation, &end);
        g_string_append(inputs, observed.inputs->str);
    }
    return end.code;
}

static bool pour(FILE *from, FILE *to)
{
    char block[1 << 16];
    size_t size;

    while ((size = fread(block, 1, sizeof block, from)) > 0 && fwrite(block, 1, size, to) == size) {
    }
    return fflush(to) == 0 && !ferror(to) && !ferror(from);
}

static bool replay(FILE *kept, FILE *to)
{
    rewind(kept);
    return pour(kept, to);
}

/* A program that is stopped for want of memory runs again. So what it reads from its standard input
 * is kept, and what it writes is passed on only at its end. */
static int run(const ShimClient *client, Order order, GPtrArray *argv, GString *inputs,
               GString *printed)
{
    const Call *call = client->call;
    /* Microsoft's tools print their errors on standard output, which only -E and its like need. */
    bool mixed = os_is_windows() ? call->kind != CALL_OTHER : os_same_stream(stdout, stderr);
    g_autoptr(GError) error = NULL;
    g_autoptr(FILE) input = call->reads_input ? os_temporary_file(&error) : NULL;

    if (error || (input && !pour(stdin, input) && !fail_errno(&error, "keep", "standard input"))) {
        client_fail(client, error);
        return 1;
    }
    enter_lease(client->config);
    order.target = "";
    order.spawn =
        (OsSpawn){(const char *const *)words_vector(argv), .inherit_input = true, .input = input};
    order.apart = !mixed;
    g_auto(Execution) execution = execute(client, &order);
    bool passed_on = !execution.output || replay(execution.output, stdout);
    if (execution.errors) {
        replay(execution.errors, mixed ? stdout : stderr);
        g_string_append(inputs, execution.observed.inputs->str);
    } else {
        fputs(execution.printed, stderr);
    }
    if (printed) {
        g_string_append(printed, execution.printed);
    }
    if (client->config->whole) {
        unwatched_note_inputs(client->config, call, inputs);
    }
    return execution.code ?: !passed_on;
}

int passthrough_miss(const ShimClient *client, const char *why, GString *inputs, GString *printed)
{
    g_autoptr(GPtrArray) argv = real_command(client->config, client->call);
    Order order = {client->call->cuda ? "nvcc" : "c++", .why = why, .venue = &(Venue){0}};
    int code = run(client, order, argv, inputs, printed);

    observation_note_clock(client->config, inputs);
    g_autoptr(GPtrArray) files = inputs_files(inputs->str);
    client_note_python(client, files);
    return code;
}

int passthrough_compile(const ShimClient *client, const char *obstacle, GString *inputs)
{
    g_autofree char *why = g_strdup_printf("it is never stored, because of %s", obstacle);

    return passthrough_miss(client, why, inputs, NULL);
}

/* Python's own link flags name its folder on the build machine. Tagging would take it out of the
 * search path, but by then it has shaped the library's bytes. */
static void drop_absolute_rpaths(GPtrArray *argv)
{
    g_autoptr(GRegex) rpath =
        g_regex_new(",(--?rpath[,=]|-R,?)/[^,$]*(?=,|$)", G_REGEX_RAW, 0, NULL);

    for (guint i = 0; i < argv->len; i++) {
        char *word = argv->pdata[i];
        const char *next = i + 1 < argv->len ? argv->pdata[i + 1] : "";
        if (g_str_equal(word, "-Wl,-rpath") && g_str_has_prefix(next, "-Wl,/")) {
            g_ptr_array_remove_range(argv, i--, 2);
        } else if (g_str_has_prefix(word, "-Wl,")) {
            argv->pdata[i] = g_regex_replace_literal(rpath, word, -1, 0, "", 0, NULL);
            g_free(word);
            if (g_str_equal(argv->pdata[i], "-Wl")) {
                g_ptr_array_remove_index(argv, i--);
            }
        }
    }
}

static char *through_alias(const ShimConfig *config, const char *alias, const char *path)
{
    g_autofree char *stable = roots_stable(config->files.roots, path);

    return g_str_equal(stable, path) ? g_strdup(path) : g_build_filename(alias, stable, NULL);
}

/* nvlink writes its -L folders into the device code, and -g would add the names of nvcc's temporary
 * files. Through the alias of a step folder, both are the same in every run. */
static void make_paths_stable(const ShimConfig *config, const char *alias, GPtrArray *argv)
{
    for (guint i = 0; i < argv->len; i++) {
        g_autofree char *word = argv->pdata[i];
        int flag = g_str_has_prefix(word, "-L/") ? 2 : 0;
        bool stable = i == 0 || flag || g_str_equal(argv->pdata[i - 1], "-L");
        g_autofree char *path = stable ? through_alias(config, alias, word + flag) : g_strdup(word);
        argv->pdata[i] = g_strconcat(flag ? "-L" : "", path, NULL);
    }
    g_ptr_array_insert(argv, 1, g_strdup("--keep"));
    g_ptr_array_insert(argv, 2, g_strconcat("--keep-dir=", alias, NULL));
    g_setenv("PWD", os_current_folder_alias(), TRUE);
}

static bool shows_nvccs_work(const GPtrArray *argv)
{
    g_autofree char *lines = words_join(argv, "\n");

    return g_regex_match_simple("^--?(keep|save-temps|dryrun|v$|verbose|objdir|objtemp|clean)",
                                lines, G_REGEX_RAW | G_REGEX_MULTILINE, 0);
}

int passthrough_link(const ShimClient *client, GString *inputs, GError **error)
{
    const ShimConfig *config = client->config;
    const Call *call = client->call;
    g_autoptr(GPtrArray) argv = real_command(config, call);
    g_autoptr(Scratch) step_folder = NULL;
    Venue venue = {0};

    if (!call->probe && words_contain(call->arguments, "-shared")) {
        drop_absolute_rpaths(argv);
    }
    if (call->nvcc && !config->whole && !shows_nvccs_work(argv)) {
        step_folder = step_folder_make(config, error);
        if (!step_folder) {
            return 1;
        }
        venue.alias = os_folder_alias(step_folder);
    }
    if (venue.alias) {
        make_paths_stable(config, venue.alias, argv);
    }
    return run(client, (Order){"link", .venue = &venue}, argv, inputs, NULL);
}
