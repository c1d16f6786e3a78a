#include "shim/ptx_from.h"

#include "base/path.h"
#include "shim/build_folder.h"
#include "shim/gencode.h"
#include "shim/retarget.h"
#include "shim/source_text.h"

#define OTHERS_FOLDERS "(^|/)(third[-_]?party|3rd[-_]?party|extern(al)?|vendor|_?deps|cutlass)/"
#define COMPARISON "([<>]=?|[=!]=)"

Targets *ptx_from_apply(Call *call, const ShimConfig *config)
{
    g_autofree char *given = words_join(call->targets, " ");
    /* Link-time code is no PTX. */
    bool applies = config->ptx_from && retarget_applies(call) && !strstr(given, "lto_");
    g_autoptr(Targets) produced = applies ? gencode_produced(call->targets) : NULL;
    Targets *assembled = produced ? targets_assembled(produced, config->ptx_from) : targets_new();
    g_autoptr(GPtrArray) options = words_new();

    for (guint i = 0; produced && i < produced->len; i++) {
        Arch arch = targets_at(produced, i);
        bool shared = targets_have(assembled, arch);
        gencode_add(options, shared ? (Arch){config->ptx_from, 0, true} : arch, arch);
    }
    if (assembled->len > 0) {
        g_ptr_array_unref(call->targets);
        call->targets = g_steal_pointer(&options);
        /* A call that runs whole would get hidden ones twice. */
        call->retargeted |= !call->hidden_targets;
    }
    return assembled;
}

static bool holds(int left, const char *sign, int right)
{
    bool equal = left == right;

    return *sign == '!' ? !equal
                        : (equal && strchr(sign, '=')) || (*sign == '<' && left < right) ||
                              (*sign == '>' && left > right);
}

/* `groups` has the number and the sign before the macro, or the sign and the number after it. */
static bool comes_out(char *const *groups, int sm)
{
    return *groups[1] ? holds((int)g_ascii_strtoll(groups[1], NULL, 10), groups[2], sm * 10)
                      : holds(sm * 10, groups[3], (int)g_ascii_strtoll(groups[4], NULL, 10));
}

static void review_file(const ShimClient *client, const Targets *assembled, const char *name)
{
    const ShimConfig *config = client->config;
    g_autofree char *text = source_text_read(config, name);
    g_autoptr(GRegex) test = g_regex_new("\\b(\\d{3,4})\\s*" COMPARISON "[\\s(]*__CUDA_ARCH__|"
                                         "__CUDA_ARCH__[\\s)]*" COMPARISON "[\\s(]*(\\d{3,4})",
                                         G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;

    for (g_regex_match(test, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_auto(GStrv) groups = g_match_info_fetch_all(match);
        for (guint i = 0; i < assembled->len; i++) {
            int sm = targets_at(assembled, i).sm;
            if (comes_out(groups, sm) != comes_out(groups, config->ptx_from)) {
                g_autofree char *warning = g_strdup_printf(
                    "warning: %s tests `%s`, but build.ptx-from gives sm_%d the code of sm_%d; "
                    "raise or remove that key if the newer code matters",
                    path_below(name, config->folder) ?: name, g_strdelimit(groups[0], "\r\n", ' '),
                    sm, config->ptx_from);
                client_ask(client, (Message){OP_SAY, .text = warning});
                return;
            }
        }
    }
}

void ptx_from_review(const ShimClient *client, const Targets *assembled, const char *inputs)
{
    g_autoptr(GPtrArray) files = inputs_files(assembled->len > 0 ? inputs : "");

    for (guint i = 0; i < files->len; i++) {
        const char *name = files->pdata[i];
        if (build_folder_holds(name) &&
            !g_regex_match_simple(OTHERS_FOLDERS, name, G_REGEX_RAW | G_REGEX_CASELESS, 0)) {
            review_file(client, assembled, name);
        }
    }
}
