/* Stands in for nvcc and the host compilers, by the name that it is run under. */
#include "os/traits.h"
#include "protocol/tripwire.h"
#include "shim/build_folder.h"
#include "shim/cell_folder.h"
#include "shim/compile.h"
#include "shim/passthrough.h"
#include "shim/ptx_from.h"
#include "shim/retarget.h"
#include "shim/shard.h"
#include "shim/whole_call.h"

#include <time.h>

/* Tells the person what the call's flags mean for the wheel. False if that would be refused. */
static bool review_flags(const ShimClient *client, const Call *call)
{
    TargetFault fault = retarget_find_fault(call, client->config);
    g_autofree char *text = fault.text;

    if (call->asked_for_native) {
        client_ask(client,
                   (Message){OP_SAY, .text = "note: the project compiles with -arch=native, and "
                                             "gets the cell's targets in its place"});
    }
    if (call->for_this_cpu && !call->probe && !call->stops_early) {
        client_ask(
            client,
            (Message){OP_SAY,
                      .text = "warning: the project compiles with -march=native or -mcpu=native, "
                              "so the wheel may crash on any other processor; turn that off with "
                              "the project's own switch, or with a patch"});
    }
    if (text) {
        client_ask(client, (Message){OP_SAY, .text = text, .fatal = true, .refused = fault.adds});
    }
    return !text;
}

static How perform(const ShimClient *client, Outcome *outcome, GError **error)
{
    const Call *call = client->call;

    if (shard_leaves(client->config, call)) {
        return shard_write_placeholder(call, error) ? HOW_LEFT : HOW_STOPPED;
    }
    if (call->kind == CALL_LINK) {
        outcome->code = passthrough_link(client, outcome->result.inputs, error);
        return HOW_WHOLE;
    }
    return (client->config->whole ? whole_call_compile : compile_call)(client, outcome, error);
}

/* A call that fails leaves its inputs too: it may be a test for a header or a library. */
static int serve(const ShimClient *client, Call *call, GError **error)
{
    g_auto(Outcome) outcome = {.result = result_new()};

    if (!review_flags(client, call)) {
        return 1;
    }
    g_autoptr(Targets) assembled = ptx_from_apply(call, client->config);
    How how = perform(client, &outcome, error);
    ptx_from_review(client, assembled, outcome.result.inputs->str);
    fputs(outcome.result.printed->str, stderr);
    if (call->unseen) {
        inputs_add_unseen(outcome.result.inputs, "%s", call->unseen);
    }
    if (*error || !cell_folder_leave_inputs(client->config, outcome.result.inputs->str, error)) {
        return MAX(outcome.code, 1);
    }
    /* Windows' clock() tells the time that has passed, most of it spent waiting. */
    double seconds = os_is_windows() ? 0 : (double)clock() / CLOCKS_PER_SEC;
    client_ask(client,
               (Message){OP_DONE, .how = outcome.code == 0 ? how : HOW_STOPPED, .cuda = call->cuda,
                         .seconds = seconds, .python_free = outcome.python_free});
    return outcome.code;
}

/* Even the answer to -print-file-name depends on files. */
static int answer_query(const ShimConfig *config, const Call *call, GError **error)
{
    g_autoptr(GString) inputs = g_string_new(NULL);
    int code = passthrough_query(config, call, inputs, error);

    if (call->unseen) {
        inputs_add_unseen(inputs, "%s", call->unseen);
    }
    return *error || !cell_folder_leave_inputs(config, inputs->str, error) ? MAX(code, 1) : code;
}

/* A file keeps the name that rules and people know it by. */
static Call *parse(ShimConfig *config, char **argv)
{
    g_autoptr(Call) call = call_parse(config, argv[0], argv + 1);

    if (call->kind != CALL_COMPILE || call->probe || config->whole ||
        !build_folder_add_roots(config)) {
        return g_steal_pointer(&call);
    }
    Call *stable = call_parse(config, argv[0], argv + 1);
    stable->file = g_strdup(call_file(call, config));
    stable->probe = false;
    stable->may_fail = call->may_fail;
    return stable;
}

static int stand_in(char **argv, GError **error)
{
    g_autoptr(ShimConfig) config = shim_config_load(error);

    if (!config) {
        return 1;
    }
    tripwire_disarm(config->tripwire);
    g_autoptr(Call) call = parse(config, argv);
    if (g_getenv(SHIM_NESTED_VARIABLE) || (call->kind == CALL_QUERY && config->whole)) {
        passthrough_replace(config, call, error);
        return 127;
    }
    retarget(call, config);
    if (call->kind == CALL_QUERY) {
        return answer_query(config, call, error);
    }
    g_autoptr(ShimClient) client = client_open(config, call, error);
    int code = client ? serve(client, call, error) : 1;
    if (client && *error) {
        client_fail(client, *error);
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
