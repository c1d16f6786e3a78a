#include "init/draft.h"

#include "base/asset.h"
#include "base/json.h"
#include "base/text.h"
#include "plan/condition.h"

#define USUAL_PYTHON "3.12"

typedef struct {
    const TorchRelease *torch;
    const TorchVariant *variant;
    int score;
} Choice;

static char *torch_condition(const Survey *survey)
{
    const Node node = {.file = "", .text = survey->torch_range};

    return survey->torch_range ? condition_read(AXIS_TORCH, &node, NULL, NULL) : NULL;
}

/* What the project demands counts first, then what spares a download. */
static int score(const Survey *survey, const char *condition, const DraftMachine *machine,
                 const Compat *compat, const TorchRelease *torch, const TorchVariant *variant)
{
    bool allowed = !condition || condition_holds(AXIS_TORCH, condition, torch->version);
    bool compiles = !survey->fixes_cxx17 || !compat_torch_needs_cxx20(compat, torch->version);
    bool has_toolkit = g_strcmp0(variant->cuda, machine->cuda) == 0;
    bool has_python =
        machine->python && compat_torch_has_python(torch, machine->os, machine->python);

    return allowed * 16 + compiles * 8 + variant->on_pypi * 4 + has_toolkit * 2 + has_python;
}

static Choice choose_torch(const Survey *survey, const DraftMachine *machine, const Compat *compat)
{
    const GPtrArray *releases = compat_torch_releases(compat);
    g_autofree char *condition = torch_condition(survey);
    Choice best = {0};

    for (guint i = 0; i < releases->len; i++) {
        const TorchRelease *torch = releases->pdata[i];
        for (guint j = 0; j < torch->variants->len; j++) {
            const TorchVariant *variant = torch->variants->pdata[j];
            Choice choice = {torch, variant,
                             score(survey, condition, machine, compat, torch, variant)};
            if (g_str_equal(variant->os, machine->os) && choice.score >= best.score) {
                best = choice;
            }
        }
    }
    return best;
}

static const char *choose_python(const DraftMachine *machine, const TorchRelease *torch)
{
    const char *wishes[] = {machine->python ? machine->python : USUAL_PYTHON, USUAL_PYTHON};

    for (size_t i = 0; i < G_N_ELEMENTS(wishes); i++) {
        if (!torch || compat_torch_has_python(torch, machine->os, wishes[i])) {
            return wishes[i];
        }
    }
    return torch->python[g_strv_length(torch->python) - 1];
}

static Arch choose_arch(const DraftMachine *machine, const CudaRelease *cuda)
{
    const Arch wishes[] = {{.sm = machine->gpu_sm}, {.sm = 80}};

    for (size_t i = 0; i < G_N_ELEMENTS(wishes); i++) {
        if (!cuda || compat_cuda_targets(cuda, wishes[i])) {
            return wishes[cuda ? i : 1];
        }
    }
    return (Arch){.sm = 75};
}

static char *gpus_served(const Compat *compat, Arch arch)
{
    const GArray *sms = compat_gpu_sms(compat);
    g_autoptr(GString) names = g_string_new("");

    for (guint i = 0; i < sms->len; i++) {
        int sm = g_array_index(sms, int, i);
        if (arch_runs_on(arch, sm) && compat_gpu_names(compat, sm)) {
            g_string_append_printf(names, "%s%s", names->len ? ", " : "",
                                   compat_gpu_names(compat, sm));
        }
    }
    return names->len ? text_one_line(names->str) : NULL;
}

/* As it is where every YAML reader takes it for that text, and otherwise in quotes. */
static char *yaml_text(const char *text)
{
    g_autoptr(json_t) string = json_from_text(text);
    bool plain = g_regex_match_simple("\\A(?!(null|true|false)\\z)[a-z_]([\\w.<>=!~-]|::\\w)*\\z",
                                      text, G_REGEX_RAW | G_REGEX_CASELESS, 0);

    return plain ? g_strdup(text) : json_dumps(string, JSON_ENCODE_ANY);
}

static char *yaml_items(char *const *items)
{
    GString *text = g_string_new("");

    for (char *const *item = items; *item; item++) {
        g_autofree char *written = yaml_text(*item);
        g_string_append_printf(text, "%s%s", item == items ? "" : ", ", written);
    }
    return g_string_free(text, FALSE);
}

/* The switches that force a build, as lines that set them; or else the names of the others. */
static char *list_switches(const Survey *survey, bool forcing)
{
    GString *text = g_string_new("");

    for (char **name = survey->switches; *name; name++) {
        if (g_str_has_suffix(*name, "_FORCE_BUILD") == forcing) {
            g_string_append_printf(
                text, "%s%s%s",
                text->len == 0 ? ""
                : forcing      ? "\n    "
                               : ", ",
                *name,
                forcing ? ": \"TRUE\"  # or setup.py may download a wheel and build nothing" : "");
        }
    }
    return g_string_free(text, text->len == 0);
}

/* As "-DA=ON -DB=OFF". NULL unless there are settings, and they take that route. */
static char *list_definitions(const Survey *survey, Route route, const char *separator)
{
    g_autofree char *between = g_strconcat(separator, "-D", NULL);
    g_autofree char *joined = g_strjoinv(between, survey->settings);

    return *joined && survey->route == route ? g_strconcat("-D", joined, NULL) : NULL;
}

/* The lines below `config-settings`, or NULL. */
static char *list_config_settings(const Survey *survey)
{
    g_autofree char *for_meson = list_definitions(survey, ROUTE_MESON_PYTHON, ", ");
    GString *text = g_string_new("");

    if (for_meson) {
        g_string_printf(text, "\n    setup-args: [%s]", for_meson);
    }
    for (char **setting = survey->settings; survey->route == ROUTE_SCIKIT_BUILD_CORE && *setting;
         setting++) {
        g_auto(GStrv) pair = g_strsplit(*setting, "=", 2);
        g_string_append_printf(text, "\n    cmake.define.%s: \"%s\"", pair[0], pair[1]);
    }
    return g_string_free(text, text->len == 0);
}

/* Fills in each @NAME@ of a template, from pairs of name and value. A NULL value drops its line. */
static char *fill(const char *asset, const char *const pairs[][2], size_t count)
{
    g_auto(GStrv) lines = g_strsplit(asset_text(asset), "\n", -1);
    GString *text = g_string_new("");

    for (char **line = lines; line[1]; line++) {
        g_autoptr(GString) filled = g_string_new(*line);
        bool kept = true;
        for (size_t i = 0; i < count; i++) {
            if (strstr(*line, pairs[i][0])) {
                kept = kept && pairs[i][1];
                g_string_replace(filled, pairs[i][0], kept ? pairs[i][1] : "", 1);
            }
        }
        if (kept) {
            g_string_append_printf(text, "%s\n", filled->str);
        }
    }
    return g_string_free(text, FALSE);
}

char *draft_matrix(const Survey *survey, const SourceSpec *release, const DraftMachine *machine,
                   const Compat *compat)
{
    Choice choice = choose_torch(survey, machine, compat);
    const TorchRelease *torch = survey->uses_torch ? choice.torch : NULL;
    const char *cuda = !torch && machine->cuda ? machine->cuda : choice.variant->cuda;
    Arch target = choose_arch(machine, compat_cuda(compat, cuda));
    g_autofree char *arch = arch_format(target);
    g_autofree char *gpus = gpus_served(compat, target);
    g_autofree char *name = yaml_text(survey->name);
    g_autofree char *forcing = list_switches(survey, true);
    g_autofree char *switches = list_switches(survey, false);
    g_autofree char *defined = list_definitions(survey, ROUTE_VARIABLE, " ");
    g_autofree char *variable = defined ? g_strconcat(survey->variable, ": ", defined, NULL) : NULL;
    g_autofree char *unrouted = list_definitions(survey, ROUTE_UNKNOWN, " ");
    g_autofree char *config = list_config_settings(survey);
    g_autofree char *requirements = yaml_items(survey->requirements);
    bool adds_pytest =
        survey->tests && !g_regex_match_simple("\\bpytest(?![\\w-])", requirements, 0, 0);
    g_autofree char *with_pytest = g_strconcat(
        requirements, adds_pytest && *requirements ? ", " : "", adds_pytest ? "pytest" : "", NULL);
    g_autofree char *modules = yaml_items(survey->modules);
    g_autofree char *operators = yaml_items(survey->operators);
    const char *const pairs[][2] = {
        {"@SCHEMA@", machine->schema},
        {"@NAME@", name},
        {"@HERE@", release->location ? NULL : ""},
        {"@RELEASE@", release->location},
        {"@SHA256@", release->sha256},
        {"@PYTHON@", choose_python(machine, torch)},
        {"@TORCH@", torch ? torch->version : NULL},
        {"@UNUSED_TORCH@", !torch && choice.torch ? choice.torch->version : NULL},
        {"@CUDA@", cuda},
        {"@GPUS@", gpus},
        {"@ARCH@", arch},
        {"@GLIBC@", USUAL_GLIBC},
        {"@NO_CMAKE@", survey->needs_cmake ? NULL : ""},
        {"@CMAKE@", survey->needs_cmake ? "" : NULL},
        {"@NO_ENV@", forcing || variable ? NULL : ""},
        {"@ENV@", forcing || variable ? "" : NULL},
        {"@VARIABLE@", variable},
        {"@CONFIG@", config},
        {"@UNROUTED@", unrouted},
        {"@FORCING@", forcing},
        {"@SWITCHES@", switches},
        {"@REQUIRES@", with_pytest},
        {"@TESTS@", survey->tests},
        {"@NO_TESTS@", survey->tests ? NULL : ""},
        {"@CHECKS@", machine->checks},
        {"@NO_CHECKS@", machine->checks ? NULL : ""},
        {"@NO_MODULES@", *modules ? NULL : ""},
        {"@MODULES@", modules},
        {"@OPERATORS@", *operators ? operators : NULL},
    };

    return fill("init/draft-matrix.yml.in", pairs, G_N_ELEMENTS(pairs));
}

char *draft_workflow(const char *matrix, const char *uses, GError **error)
{
    g_autofree char *repository = text_match("\\A([\\w-]+/[\\w.-]+)@[\\w./-]+\\z", uses);
    g_autoptr(json_t) path = json_string(matrix);

    if (!repository || !g_str_is_ascii(uses)) {
        error_set(error, STATUS_USAGE, "--uses takes OWNER/NAME@COMMIT, not '%s'", uses);
        return NULL;
    }
    /* GitHub evaluates ${{ even between quotes, and YAML bars or folds some characters there. */
    if (!path ||
        g_regex_match_simple("\\$\\{\\{|[\\p{Cc}\\p{Zl}\\p{Zp}\\x{FFFE}\\x{FFFF}]", matrix, 0, 0)) {
        error_set(error, STATUS_USAGE, "a workflow cannot name the path %s; rename its folder",
                  matrix);
        return NULL;
    }
    g_autofree char *quoted = json_dumps(path, JSON_ENCODE_ANY);
    const char *const pairs[][2] = {
        {"@REPOSITORY@", repository}, {"@REF@", strchr(uses, '@') + 1}, {"@MATRIX@", quoted}};
    return fill("init/draft-workflow.yml.in", pairs, G_N_ELEMENTS(pairs));
}
