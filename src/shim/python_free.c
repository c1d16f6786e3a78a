/* The call with the stand-in has a list of results that all Pythons share. A result with an empty
 * object says that the file does not compile that way. */
#include "shim/python_free.h"

#include "base/text.h"
#include "io/files.h"
#include "shim/call_cache.h"
#include "shim/execution.h"
#include "shim/include_guess.h"
#include "shim/python_names.h"
#include "shim/stepwise.h"

typedef struct {
    Call call; /* borrows all but its arguments */
    ShimClient client;
    Digest key;
    Outcome outcome;
    PythonNames *names;
} Trial;

static void trial_clear(Trial *trial)
{
    g_ptr_array_unref(trial->call.arguments);
    outcome_clear(&trial->outcome);
    g_clear_pointer(&trial->names, python_names_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Trial, trial_clear)

/* As late as it can stand, since every header that comes after it is sought there in vain. */
static void add_stand_in(GPtrArray *arguments)
{
    guint at;
    bool named = g_ptr_array_find_with_equal_func(arguments, TORCH_API_FOLDER, g_str_equal, &at);

    at = named && at > 0 && g_str_equal(arguments->pdata[at - 1], "-I") ? at - 1 : 0;
    g_ptr_array_insert(arguments, (int)at, g_strdup(PYTHON_FREE_FOLDER));
    g_ptr_array_insert(arguments, (int)at, g_strdup("-I"));
}

static void trial_init(Trial *trial, const ShimClient *client)
{
    *trial = (Trial){*client->call, *client, .outcome = {.result = result_new()}};
    trial->client.call = &trial->call;
    trial->call.arguments = words_new();
    words_extend(trial->call.arguments, client->call->arguments);
    add_stand_in(trial->call.arguments);

    g_autofree char *description = call_cache_description(client->config, &trial->call);
    trial->key = digest_of_text(description);
}

bool python_free_applies(const ShimConfig *config, const Call *call)
{
    return config->python_free && !call->may_fail &&
           !g_str_has_suffix(call->inputs->pdata[0], ".c");
}

static char *halt_if_promising(const void *config, const GPtrArray *files)
{
    return python_names_promise(config, files) ? g_strdup("it may need nothing of Python") : NULL;
}

static char *halt_if_bound(const void *names, const GPtrArray *files)
{
    return python_names_objection(names, files);
}

static bool remember_failure(Trial *trial, GError **error)
{
    Result *result = &trial->outcome.result;
    const char *object = trial->call.output;
    g_autofree char *first = cause_first_error(result->printed->str);

    g_string_assign(result->printed, first);
    path_remove(object);
    bool ok = !trial->outcome.exact || (file_write(object, "", 0, error) &&
                                        result_keep_object(&trial->client, object, result, error) &&
                                        result_keep(&trial->client, &trial->key, result, error));
    path_remove(object);
    return ok;
}

static char *describe_failure(const Trial *trial)
{
    g_autofree char *line = text_match("\\A(.*)", trial->outcome.result.printed->str);

    return g_strconcat("it does not compile without them: ", line, NULL);
}

/* NULL if the trial's outcome is the call's. Otherwise why the file needs Python's headers. */
static char *conclude(Trial *trial, const ShimClient *client, const char *why, GError **error)
{
    Outcome *outcome = &trial->outcome;

    trial->names = python_names_find(client, &trial->client, error);
    if (!trial->names) {
        return g_strdup("their macros are not known");
    }
    if (!outcome->stored) {
        stepwise_compile(&trial->client, &(Course){why, true, halt_if_bound, trial->names}, outcome,
                         error);
    }
    if (outcome->obstacle && !outcome->halted && outcome->code != 0) {
        remember_failure(trial, error);
        return describe_failure(trial);
    }
    if (outcome->obstacle || outcome->code != 0 || *error) {
        return g_strdup(outcome->obstacle);
    }
    /* A depfile may leave out system headers. */
    g_autoptr(GPtrArray) files = inputs_files(outcome->result.inputs->str);
    char *objection = python_names_objection(trial->names, files);
    if (!objection && !outcome->stored && outcome_may_be_kept(outcome, client->config)) {
        result_keep(client, &trial->key, &outcome->result, error);
    }
    if (python_names_replaced(files)) {
        /* These come first, so that another Python soon finds that the result is not for it. */
        g_autofree char *own = g_strdup(outcome->result.inputs->str);
        g_string_assign(outcome->result.inputs, python_names_inputs(trial->names));
        inputs_merge(outcome->result.inputs, own);
    }
    return objection;
}

static void swap(Outcome *a, Outcome *b)
{
    Outcome kept = *a;

    *a = *b;
    *b = kept;
}

/* Where the text already promises, the file need not be preprocessed as written to find out. */
static bool seems_promising(const ShimClient *client)
{
    g_autoptr(GPtrArray) files = include_guess(client->config, client->call);

    return python_names_promise(client->config, files);
}

void python_free_compile(const ShimClient *client, const char *why, Outcome *outcome,
                         GError **error)
{
    const char *object = client->call->output;
    g_auto(Trial) trial;
    g_autofree char *change = NULL;

    trial_init(&trial, client);
    trial.outcome.stored = result_find(client, &trial.key, object, &trial.outcome.result, &change);
    trial.outcome.exact = trial.outcome.stored;
    if (!trial.outcome.stored && !seems_promising(client)) {
        g_auto(Outcome) first = {.result = result_new()};
        Course course = {why, false, halt_if_promising, client->config};
        stepwise_compile(client, &course, &first, error);
        if (!first.halted) {
            swap(outcome, &first);
            return;
        }
    }
    g_autofree char *objection = trial.outcome.stored && file_size(object) == 0
                                     ? describe_failure(&trial)
                                     : conclude(&trial, client, change ?: why, error);
    if (!objection || *error) {
        swap(outcome, &trial.outcome);
        return;
    }
    g_autofree char *note =
        g_strdup_printf("%s keeps Python's headers: %s", client->file, objection);
    client_ask(client, (Message){OP_EXPLAIN, .text = note});
    path_remove(object);
    stepwise_compile(client, &(Course){.why = why}, outcome, error);
}
