#include "shim/step_key.h"

#include "io/files.h"
#include "shim/options.h"
#include "shim/step_folder.h"
#include "store/store.h"

static bool digest_of_input(const char *step_folder, const char *name, Digest *digest,
                            GError **error)
{
    g_autofree char *path = g_build_filename(step_folder, name, NULL);

    return digest_of_file(path, digest, error);
}

GPtrArray *step_digest_inputs(const Step *step, const char *step_folder, GError **error)
{
    g_autoptr(GPtrArray) inputs = words_new();

    for (guint i = 0; i < step->inputs->len; i++) {
        Digest digest;
        if (!digest_of_input(step_folder, step->inputs->pdata[i], &digest, error)) {
            return NULL;
        }
        words_add(inputs, digest.hex);
    }
    return g_steal_pointer(&inputs);
}

/* `words` stand for the step's arguments. */
static Digest key_of(const ShimConfig *config, const Step *step, GPtrArray *words,
                     const GPtrArray *inputs)
{
    g_autoptr(Hasher) hasher = hasher_new();

    hasher_add_text(hasher, "step " STORE_KEYS);
    hasher_add_text(hasher, step->host ? config->host_tools.hex : config->cuda_tools.hex);
    hasher_add_text(hasher, !step->host                                     ? step->tool
                            : g_str_equal(step->argv->pdata[0], config->cc) ? "cc"
                                                                            : "c++");
    words_extend(words, inputs);
    for (guint i = 0; i < words->len; i++) {
        hasher_add_text(hasher, words->pdata[i]);
    }
    return hasher_finish(hasher);
}

Digest step_key(const ShimConfig *config, const Call *call, const Step *step,
                const GPtrArray *inputs)
{
    g_autoptr(GPtrArray) words = step_folder_variables(config, call);

    if (!step->host) {
        step_folder_drop_search_paths(words);
    }
    for (guint i = 1; i < step->argv->len; i++) {
        words_add(words, step->argv->pdata[i]);
    }
    return key_of(config, step, words, inputs);
}

Digest step_key_of_text(const ShimConfig *config, const Call *call, const Step *step,
                        const GPtrArray *inputs, const char *printed)
{
    g_autoptr(GPtrArray) words = step_folder_variables(config, call);
    g_autoptr(GPtrArray) argv = words_new();

    step_folder_drop_search_paths(words);
    g_ptr_array_add(words, g_strconcat("text ", printed, NULL));
    words_extend(argv, step->argv);
    for (char **word = words_vector(argv) + 1; *word;) {
        Option option = **word == '-' ? option_of_host(word) : (Option){.length = 1};
        for (int i = 0; i < option.length; i++, word++) {
            if (!option_is_preprocessors(&option)) {
                words_add(words, *word);
            }
        }
    }
    return key_of(config, step, words, inputs);
}

/* nvcc's own id depends on the source's real path and on the run. Ours follows from the host's view
 * of the file, so that neither one more target nor a macro that the file never uses changes it.
 * Units of relocatable code must differ in it even where only their device code does. */
bool step_write_module_id(const Call *call, const Steps *steps, const char *step_folder,
                          GError **error)
{
    bool relocatable =
        words_contain(call->arguments, "-dc") || words_contain(call->arguments, "-rdc");
    g_autoptr(Hasher) hasher = hasher_new();
    Digest text;

    if (!digest_of_input(step_folder, steps->module_id_step->outputs->pdata[0], &text, error)) {
        return false;
    }
    hasher_add_text(hasher, text.hex);
    for (guint i = 1; relocatable && i < call->arguments->len; i++) {
        if (g_strv_contains(ARGV("-D", "-U"), call->arguments->pdata[i - 1])) {
            hasher_add_text(hasher, call->arguments->pdata[i]);
        }
    }
    Digest digest = hasher_finish(hasher);
    g_autofree char *file = g_path_get_basename(call->inputs->pdata[0]);
    g_strcanon(file, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS, '_');
    g_autofree char *id =
        g_strdup_printf("_%.8s_%zu_%s_%.8s", digest.hex, strlen(file), file, digest.hex + 8);
    g_autofree char *path = g_build_filename(step_folder, steps->module_id_file, NULL);
    return file_write(path, id, -1, error);
}
