/* Stands in for nvcc and the host compilers, by the name that it is run under. */
#include "base/files.h"
#include "os/traits.h"
#include "shim/compile.h"
#include "shim/shard.h"
#include "shim/targets.h"
#include "shim/whole.h"

#include <time.h>

static void say(const Talk *talk, char *text, bool fatal)
{
    talk_ask(talk, "say", json_pack("{so sb}", "text", json_from_text(text), "fatal", fatal));
    g_free(text);
}

/* Gives a limited file its targets, and holds every other file's against the cell's. */
static bool settle_targets(const Talk *talk, Call *call)
{
    const Setup *setup = talk->setup;
    GPtrArray *limited = targets_limited(setup->only_for, talk->file);

    if (limited) {
        g_ptr_array_unref(call->targets);
        call->targets = limited;
        return true;
    }
    g_autoptr(GPtrArray) produced = targets_produced(call->targets);
    g_autofree char *missing = produced ? targets_missing(setup->arch, produced) : NULL;
    g_autofree char *extra = produced ? targets_extra(setup->arch, produced) : NULL;
    if (missing) {
        g_autofree char *list = words_join(produced, ", ");
        say(talk,
            g_strdup_printf("the project's build drops the target %s: it compiles %s for %s. Widen "
                            "its own arch list with a patch or build.env, or name the file under "
                            "build.only-for",
                            missing, talk->file, *list ? list : "nvcc's default"),
            true);
    } else if (extra) {
        say(talk,
            g_strdup_printf("warning: the project's build adds the target %s to %s, and the audit "
                            "will refuse that",
                            extra, talk->file),
            false);
    }
    return !missing;
}

/* The run reads these to know when the whole cell is still up to date. */
static bool leave_inputs(const Setup *setup, const Call *call, GString *inputs, GError **error)
{
    for (guint i = 0; i < call->options_files->len; i++) {
        inputs_add_file(inputs, &setup->files, call->options_files->pdata[i]);
    }
    Digest name = digest_of_text(inputs->str);
    g_autofree char *path = g_build_filename(setup->inputs, name.hex, NULL);

    return file_write(path, inputs->str, -1, error);
}

static int serve(const Talk *talk, Call *call, GError **error)
{
    g_autoptr(GString) printed = g_string_new(NULL);
    g_autoptr(GString) inputs = g_string_new(NULL);
    Outcome outcome = {.printed = printed, .inputs = inputs};
    const char *how = NULL;

    if (call->cuda && call->kind == CALL_COMPILE && !call_is_probe(call) &&
        !settle_targets(talk, call)) {
        return 1;
    }
    if (shard_leaves(talk->setup, call)) {
        how = shard_write_placeholder(call, error) ? "left" : NULL;
    } else if (call->kind == CALL_LINK) {
        outcome.code = whole_link(talk, inputs, error);
    } else {
        how = compile_call(talk, &outcome, error);
    }
    fputs(printed->str, stderr);
    if (*error || outcome.code != 0 || !leave_inputs(talk->setup, call, inputs, error)) {
        return MAX(outcome.code, 1);
    }
    if (call->kind != CALL_LINK) {
        /* Windows' clock() tells the time that has passed, most of it spent waiting. */
        double seconds = os_is_windows() ? 0 : (double)clock() / CLOCKS_PER_SEC;
        talk_ask(talk, "done",
                 json_pack("{ss sb sb sf}", "how", how, "cuda", call->cuda, "untracked",
                           outcome.untracked, "seconds", seconds));
    }
    return 0;
}

static int stand_in(char **argv, GError **error)
{
    g_autoptr(Setup) setup = setup_load(error);

    if (!setup) {
        return 1;
    }
    g_autoptr(Call) call = call_parse(setup, argv[0], argv + 1);
    if (call->kind == CALL_QUERY || g_getenv(SHIM_NESTED_VARIABLE)) {
        whole_replace(setup, call, error);
        return 127;
    }
    g_autofree char *linked = g_path_get_basename(call->output ? call->output : "a.out");
    g_autoptr(Talk) talk =
        talk_open(setup, call, call->kind == CALL_LINK ? linked : call_file(call, setup), error);
    int code = talk ? serve(talk, call, error) : 1;
    if (talk && *error) {
        talk_fail(talk, *error);
    }
    return code;
}

int main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    int code = stand_in(os_process_init(argc, argv), &error);

    if (error) {
        fprintf(stderr, "wheelmatrix: %s\n", error->message);
    }
    return code;
}
