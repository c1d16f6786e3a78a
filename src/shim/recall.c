/* A call's entry lists its recent results, newest first, a line each: the keys of the object, of
 * its inputs and of its warnings. Inputs that differ, as between two torch versions, give the same
 * call several results. */
#include "shim/recall.h"

#include "shim/room.h"
#include "store/store.h"

enum {
    RESULTS_KEPT = 32
};

char *recall_description(const Setup *setup, const Call *call)
{
    g_autoptr(GPtrArray) lines = words_new();
    g_autoptr(GPtrArray) words = room_variables(setup);

    g_ptr_array_add(lines, g_strdup_printf("call " STORE_FORMAT " %s %s", call->nvcc ? "nvcc" : "",
                                           call->host == setup->cc ? "cc" : "c++"));
    g_ptr_array_add(lines, g_strconcat("the host compiler ", setup->host_tools, NULL));
    g_ptr_array_add(lines, g_strconcat("the toolkit ", call->nvcc ? setup->cuda_tools : "", NULL));
    words_extend(words, call->arguments);
    words_extend(words, call->targets);
    words_extend(words, call->inputs);
    for (guint i = 0; i < words->len; i++) {
        g_ptr_array_add(lines, g_strescape(words->pdata[i], "\""));
    }
    return words_join(lines, "\n");
}

/* Names the description of the file's latest call, which only explanations read. */
static Digest latest_key(const Talk *talk)
{
    g_autofree char *name = g_strdup_printf("latest %s\n%s", talk->setup->project, talk->file);

    return digest_of_text(name);
}

static const char *first_absent(char *const *lines, char *const *others)
{
    while (*lines && g_strv_contains((const char *const *)others, *lines)) {
        lines++;
    }
    return *lines;
}

static char *explain_new_call(const Talk *talk, const char *description)
{
    Digest key = latest_key(talk);
    g_autofree char *latest = store_get(talk->setup->store, &key, NULL);
    g_auto(GStrv) before = g_strsplit(latest ? latest : "", "\n", -1);
    g_auto(GStrv) now = g_strsplit(description, "\n", -1);
    const char *added = first_absent(now, before);
    const char *removed = first_absent(before, now);

    if (!latest || g_str_equal(latest, description)) {
        return g_strdup("the store has never seen this file, or has let it go");
    }
    if (added && g_str_has_prefix(added, "the ")) {
        return g_strdup_printf("%.*s is another", (int)(strrchr(added, ' ') - added), added);
    }
    if (added || removed) {
        return g_strdup_printf("the argument %s is %s", added ? added : removed,
                               added ? "new" : "gone");
    }
    return g_strdup("the arguments stand in another order");
}

/* NULL when the result holds and has been restored; otherwise why not. */
static char *try_result(const Talk *talk, const char *line, Outcome *outcome)
{
    g_auto(GStrv) keys = g_strsplit(line, " ", 3);
    Digest object;
    Digest inputs_key;
    Digest printed_key;

    if (g_strv_length(keys) != 3 || !digest_parse(keys[0], &object) ||
        !digest_parse(keys[1], &inputs_key) || !digest_parse(keys[2], &printed_key)) {
        return g_strdup("its record is damaged");
    }
    g_autofree char *inputs = talk_get(talk, &inputs_key, NULL);
    char *change = inputs ? inputs_check(&talk->setup->files, inputs) : NULL;
    if (change) {
        return change;
    }
    g_autofree char *printed = inputs ? talk_get(talk, &printed_key, NULL) : NULL;
    g_autofree char *restored =
        printed ? talk_get(talk, &object, (char *[]){talk->call->output, NULL}) : NULL;
    if (!restored) {
        return g_strdup("its result was pruned or damaged");
    }
    g_string_assign(outcome->inputs, inputs);
    g_string_assign(outcome->printed, printed);
    return NULL;
}

bool recall_find(const Talk *talk, const char *description, Outcome *outcome, char **why)
{
    Digest key = digest_of_text(description);
    g_autofree char *results = talk_get(talk, &key, NULL);
    g_auto(GStrv) lines = g_strsplit(results ? results : "", "\n", -1);

    g_clear_pointer(why, g_free);
    for (char **line = lines; *line; line++) {
        g_autofree char *change = try_result(talk, *line, outcome);
        if (!change) {
            return true;
        }
        *why = *why ? *why : g_steal_pointer(&change);
    }
    *why = *why ? *why : explain_new_call(talk, description);
    return false;
}

static bool keep_text(const Talk *talk, const char *text, GString *line, GError **error)
{
    g_autofree char *named = g_strconcat("text " STORE_FORMAT "\n", text, NULL);
    Digest key = digest_of_text(named);

    g_string_append_printf(line, " %s", key.hex);
    return talk_put(talk, &key, text, NULL, false, error);
}

bool recall_keep(const Talk *talk, const char *description, const Outcome *outcome, GError **error)
{
    Digest key = digest_of_text(description);
    Digest latest = latest_key(talk);
    g_autoptr(GString) results = g_string_new(outcome->object.hex);

    if (!keep_text(talk, outcome->inputs->str, results, error) ||
        !keep_text(talk, outcome->printed->str, results, error)) {
        return false;
    }
    g_autofree char *older = store_get(talk->setup->store, &key, NULL);
    g_auto(GStrv) lines = g_strsplit(older ? older : "", "\n", -1);
    for (int i = 0; lines[i] && i + 1 < RESULTS_KEPT; i++) {
        if (!g_str_has_prefix(results->str, lines[i])) {
            g_string_append_printf(results, "\n%s", lines[i]);
        }
    }
    return talk_put(talk, &key, results->str, NULL, false, error) &&
           store_put(talk->setup->store, &latest, description, NULL, error);
}
