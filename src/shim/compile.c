#include "shim/compile.h"

#include "os/fs.h"
#include "shim/call_cache.h"
#include "shim/depfile.h"
#include "shim/passthrough.h"
#include "shim/python_free.h"
#include "shim/python_names.h"
#include "shim/step_folder.h"
#include "shim/stepwise.h"

static How run_whole(const ShimClient *client, const char *obstacle, Outcome *outcome)
{
    g_string_truncate(outcome->result.printed, 0);
    g_string_truncate(outcome->result.inputs, 0);
    client_ask(client, (Message){.op = OP_UNCLAIM});
    outcome->code = passthrough_compile(client, obstacle, outcome->result.inputs);
    return HOW_WHOLE;
}

static How run_steps(const ShimClient *client, const char *why, Outcome *outcome, GError **error)
{
    if (python_free_applies(client->config, client->call)) {
        python_free_compile(client, why, outcome, error);
    } else {
        stepwise_compile(client, &(Course){.why = why}, outcome, error);
    }
    if (outcome->obstacle) {
        return run_whole(client, outcome->obstacle, outcome);
    }
    if (outcome->code != 0 || *error) {
        return HOW_STOPPED;
    }
    return outcome->stored ? HOW_STORE : outcome->ran ? HOW_COMPILED : HOW_STEPS;
}

static How find_or_make(const ShimClient *client, Outcome *outcome, GError **error)
{
    g_autofree char *description = call_cache_description(client->config, client->call);
    g_autofree char *with_torch = g_strconcat(description, "\n", client->config->torch, NULL);
    Result *result = &outcome->result;
    g_autofree char *why = NULL;

    /* Another cell may be making this very object. One with another torch hardly is. */
    if (call_cache_find(client, description, result, &why) ||
        (client_ask(client, (Message){OP_CLAIM, .key = digest_of_text(with_torch)}) &&
         call_cache_find(client, description, result, &why))) {
        return HOW_STORE;
    }
    How how = run_steps(client, why, outcome, error);
    bool keep =
        how != HOW_WHOLE && how != HOW_STOPPED && outcome_may_be_kept(outcome, client->config);
    return !keep || call_cache_keep(client, description, result, error) ? how : HOW_STOPPED;
}

/* Whether writing the file is all that a compiler would do. It makes no folder, and treats links
 * and devices in ways of its own. */
static bool is_plain_output(const char *path, const char *source)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *real = os_real_path(path);

    return !g_str_equal(path, "-") && path_is_folder(folder) && !os_is_link(path) &&
           (!real || (path_is_file(path) && g_strcmp0(real, source) != 0));
}

/* What the call's words do not show. */
static const char *find_obstacle(const ShimConfig *config, const Call *call)
{
    g_autofree char *named = roots_resolve(config->files.roots, call->inputs->pdata[0]);
    g_autofree char *source = named ? os_real_path(named) : NULL;

    if (!is_plain_output(call->output, source)) {
        return call->output;
    }
    if (call->depfile && !is_plain_output(call->depfile, source)) {
        return call->depfile;
    }
    return step_folder_obstacle(config, call);
}

How compile_call(const ShimClient *client, Outcome *outcome, GError **error)
{
    const ShimConfig *config = client->config;
    const Call *call = client->call;
    const char *obstacle = call->obstacle ?: find_obstacle(config, call);
    How how =
        obstacle ? run_whole(client, obstacle, outcome) : find_or_make(client, outcome, error);
    GString *inputs = outcome->result.inputs;
    g_autoptr(GPtrArray) files = inputs_files(inputs->str);

    client_note_torch(client, files);
    if (how == HOW_WHOLE || *error) {
        return how;
    }
    outcome->python_free = python_names_replaced(files);
    if (!outcome->python_free) {
        client_note_python(client, files);
    }
    g_string_append(inputs, call->options_read->str);
    return !call->depfile || depfile_write(config, call, inputs->str, error) ? how : HOW_STOPPED;
}
