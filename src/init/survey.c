#include "init/survey.h"

#include "base/text.h"
#include "init/options.h"
#include "init/requirements.h"
#include "io/files.h"
#include "os/fs.h"
#include "yaml/node.h"

enum {
    MOST_DEPTH = 10,
    MOST_ENTRIES = 100000,
    MOST_NAMES = 50,
};

/* Not \w, which also takes some of the bytes of letters beyond ASCII. */
#define NAME "([A-Za-z0-9][A-Za-z0-9_.-]{0,99})"

/* "" for a file that is absent, or too large to have been typed. */
static char *read_small(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    bool small = g_file_test(path, G_FILE_TEST_IS_REGULAR) && file_size(path) <= MIB;
    char *text = small ? file_read(path, NULL) : NULL;

    return text ? text : g_strdup("");
}

static char *read_without_comments(const char *folder, const char *name, const char *comments)
{
    g_autofree char *text = read_small(folder, name);
    g_autoptr(GRegex) regex = g_regex_new(comments, G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    char *bare = g_regex_replace_literal(regex, text, -1, 0, "", 0, NULL);

    return bare ? bare : g_steal_pointer(&text);
}

/* Adds the first group of each match, after the prefix, unless it is there already. */
static void add_matches(GPtrArray *found, const char *prefix, const char *pattern, const char *text)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;

    for (g_regex_match(regex, text, 0, &match);
         g_match_info_matches(match) && found->len < MOST_NAMES; g_match_info_next(match, NULL)) {
        g_autofree char *name = g_match_info_fetch(match, 1);
        g_autofree char *whole = g_strconcat(prefix, name, NULL);
        if (g_str_is_ascii(whole) &&
            !g_ptr_array_find_with_equal_func(found, whole, g_str_equal, NULL)) {
            g_ptr_array_add(found, g_steal_pointer(&whole));
        }
    }
}

static GStrv finish(GPtrArray *found)
{
    g_ptr_array_add(found, NULL);
    return (GStrv)g_ptr_array_free(found, FALSE);
}

/* Only up to the first conditional: what follows it may not be in every build. */
static void find_operators(GPtrArray *operators, const char *text)
{
    g_autofree char *library = text_match(
        "\\b(?:STABLE_)?TORCH_LIBRARY(?:_FRAGMENT)?\\((\\s*[a-z_]\\w*\\s*,(?s:.*?))(?:^\\}|^\\s*#)",
        text);
    g_autofree char *space = library ? text_match("(\\w+)", library) : NULL;

    if (space) {
        g_autofree char *prefix = g_strconcat(space, "::", NULL);
        add_matches(operators, prefix, "\\.def\\(\\s*\"(\\w+)[.(\"]", library);
    }
}

typedef struct {
    Survey *survey;
    GPtrArray *operators, *kernels, *options;
    bool reads_cmake;
    int entries;
} Walk;

static void read_source(const Walk *walk, const char *folder, const char *name)
{
    g_autofree char *text = read_without_comments(folder, name, "^\\s*//.*|/\\*(?s:.*?)\\*/");

    find_operators(walk->operators, text);
    add_matches(walk->kernels, "",
                "\\b__global__\\s+(?:(?:void|static|inline|__\\w+__(?:\\([^{;\\n]*?\\))?)\\s+){1,4}"
                "(?!__)(\\w{1,99})\\s*\\(",
                text);
}

static char *find_tests(const char *folder)
{
    for (const char *const *name = KEYS("tests", "test"); *name; name++) {
        g_autofree char *path = g_build_filename(folder, *name, NULL);
        g_auto(GStrv) files = folder_list(path);
        for (char **file = files; *file; file++) {
            g_autofree char *inner = g_build_filename(path, *file, NULL);
            g_auto(GStrv) below = folder_list(inner);
            g_autofree char *names = g_strjoinv("\n", below);
            g_autofree char *all = g_strjoin("\n", *file, names, NULL);
            if (g_regex_match_simple("^(test_.*|.*_test)\\.py$", all,
                                     G_REGEX_RAW | G_REGEX_MULTILINE, 0)) {
                return g_strdup(*name);
            }
        }
    }
    return NULL;
}

static bool is_no_part_of_build(const char *name)
{
    return *name == '.' || g_strv_contains(KEYS("cutlass", "build", "venv", "site-packages", "test",
                                                "tests", "examples", "benchmarks"),
                                           name);
}

static void read_cmake(const Walk *walk, const char *folder, const char *name, int depth,
                       bool foreign)
{
    g_autofree char *text = read_without_comments(
        folder, name, "\"[^\"\\n]*\"(*SKIP)(*F)|#\\[(=*)\\[(?s:.*?)\\]\\1\\]|#.*");

    build_options_read_cmake(walk->options, text, depth);
    if (!foreign) {
        walk->survey->uses_torch |= g_regex_match_simple(
            "(?i:find_package)\\s*\\(\\s*Torch\\b|\\bimport torch\\b", text, G_REGEX_RAW, 0);
        walk->survey->fixes_cxx17 |= g_regex_match_simple(
            "CXX_(?:STANDARD|STD)\\s+\"?1[147]\\b|std=c\\+\\+1[147]", text, G_REGEX_RAW, 0);
    }
}

/* Others' code may hold the kernels and their switch, but its operators are not the wheel's. */
static void walk_sources(Walk *walk, const char *folder, int depth, bool foreign)
{
    g_auto(GStrv) names = folder_list(folder);

    for (char **name = names; *name && walk->entries++ < MOST_ENTRIES; name++) {
        g_autofree char *path = g_build_filename(folder, *name, NULL);
        const char *ending = strrchr(*name, '.') ?: "";
        if (path_is_folder(path)) {
            bool others = g_strv_contains(
                KEYS("third_party", "third-party", "3rdparty", "extern", "external", "vendor"),
                *name);
            if (depth < MOST_DEPTH && !is_no_part_of_build(*name) && !os_is_link(path)) {
                walk_sources(walk, path, depth + 1, foreign || others);
            }
        } else if (g_strv_contains(KEYS(".cu", ".cuh", ".cpp", ".cc"), ending)) {
            walk->survey->has_cuda_files |= g_str_equal(ending, ".cu");
            if (!foreign) {
                read_source(walk, folder, *name);
            }
        } else if (walk->reads_cmake &&
                   (g_str_equal(*name, "CMakeLists.txt") || g_str_equal(ending, ".cmake"))) {
            read_cmake(walk, folder, *name, depth, foreign);
        }
    }
}

static void read_meson(const Walk *walk, const char *folder)
{
    static const char comments[] = "'[^'\\n]*'(*SKIP)(*F)|#.*";
    g_autofree char *build = read_without_comments(folder, "meson.build", comments);

    for (const char *const *name = KEYS("meson.options", "meson_options.txt"); *name; name++) {
        g_autofree char *text = read_without_comments(folder, *name, comments);
        build_options_read_meson(walk->options, text);
    }
    walk->survey->uses_torch |= strstr(build, "import torch") != NULL;
}

static void find_route(Survey *survey, const char *pyproject, const char *setup)
{
    g_autofree char *backend = text_match("^\\s*build-backend\\s*=\\s*[\"']([\\w.]+)", pyproject);
    bool classic = strstr(setup, "skbuild") != NULL;

    if (backend && g_str_has_prefix(backend, "mesonpy")) {
        survey->route = ROUTE_MESON_PYTHON;
    } else if (g_strcmp0(backend, "scikit_build_core.build") == 0 ||
               (!*setup && strstr(pyproject, "[tool.scikit-build"))) {
        /* A project may also wrap that backend in one of its own. */
        survey->route = ROUTE_SCIKIT_BUILD_CORE;
    } else if (classic || g_regex_match_simple("(?i)cmake", setup, G_REGEX_RAW, 0)) {
        survey->variable =
            classic ? g_strdup("CMAKE_ARGS")
                    : text_match("[\"']([A-Z0-9_]{0,99}CMAKE_(?:ARGS|FLAGS|OPTIONS))[\"']", setup);
        survey->route = survey->variable ? ROUTE_VARIABLE : ROUTE_UNKNOWN;
        survey->needs_cmake = !g_regex_match_simple("[\"']cmake\\b", pyproject, G_REGEX_RAW, 0);
    } else if (backend && strstr(backend, "cmake")) {
        survey->route = ROUTE_UNKNOWN;
    }
}

/* Not its extras, keywords or tools' settings, which many a project without torch names it in. */
static bool requires_torch(const char *pyproject)
{
    return g_regex_match_simple(
        "^\\s*(?:requires|dependencies)\\s*=\\s*\\[(?:[\\s,]|#.*|\"[^\"\\n]*\"|'[^'\\n]*')*?"
        "[\"']torch(?![\\w.-])",
        pyproject, G_REGEX_RAW | G_REGEX_MULTILINE, 0);
}

static void find_packages(GPtrArray *modules, const char *pyproject)
{
    g_autofree char *list = text_match("^\\s*wheel\\.packages\\s*=\\s*\\[([^]]*)", pyproject);

    add_matches(modules, "", "[\"'/]([A-Za-z_]\\w*)/?[\"']", list ? list : "");
}

static char *find_name(const char *folder, const char *pyproject, const char *setup)
{
    g_autofree char *settings = read_small(folder, "setup.cfg");
    g_autofree char *release = read_small(folder, "PKG-INFO");
    g_autofree char *base = g_path_get_basename(folder);
    const char *const clues[][2] = {
        {"^\\W*\\[project\\](?:(?!\\n\\[)(?s:.))*?^name\\s*=\\s*[\"']" NAME "[\"']", pyproject},
        {"^PACKAGE_NAME\\s*=\\s*[\"']" NAME "[\"']", setup},
        {"\\bsetup\\((?:(?!Extension\\()(?s:.))*?\\bname\\s*=\\s*[\"']" NAME "[\"']", setup},
        {"^name\\s*=\\s*" NAME, settings},
        {"^Name: " NAME, release},
        {NAME, base},
    };
    char *name = NULL;

    for (size_t i = 0; !name && i < G_N_ELEMENTS(clues); i++) {
        name = text_match(clues[i][0], clues[i][1]);
    }
    return name ? name : g_strdup("kernels");
}

static GStrv find_switches(const char *setup)
{
    GPtrArray *found = g_ptr_array_new();

    add_matches(found, "",
                "\\b(?:getenv\\(|environ\\.get\\(|environ\\[)\\s*[\"']"
                "(?!(?:CC|CXX|PATH|CUDA_HOME|FORCE_CUDA|MAX_JOBS|TORCH_CUDA_ARCH_LIST)[\"'])"
                "([A-Z]\\w{0,99})[\"']",
                setup);
    return finish(found);
}

static GStrv find_requirements(const char *folder, const char *pyproject, const char *setup)
{
    g_autofree char *metadata = read_small(folder, "PKG-INFO");
    g_autofree char *settings = read_small(folder, "setup.cfg");
    g_autofree char *list = read_small(folder, "requirements.txt");

    return requirements_find(&(Declarations){metadata, pyproject, setup, settings, list});
}

static void fail_no_project(const char *folder, GError **error)
{
    const char *fault = g_file_test(folder, G_FILE_TEST_IS_DIR)
                            ? "has no setup.py or pyproject.toml;"
                        : g_file_test(folder, G_FILE_TEST_EXISTS) ? "is a file; unpack it, and"
                                                                  : "does not exist;";

    error_set(error, STATUS_USAGE, "%s %s name the project's folder", folder, fault);
}

Survey *survey_take(const char *folder, GError **error)
{
    g_autofree char *pyproject = read_without_comments(folder, "pyproject.toml", "^\\s*#.*");
    g_autofree char *setup = read_without_comments(folder, "setup.py", "^\\s*#.*");
    g_autofree char *both = g_strconcat(pyproject, "\n", setup, NULL);

    if (!*pyproject && !*setup) {
        fail_no_project(folder, error);
        return NULL;
    }
    Survey *survey = g_new0(Survey, 1);
    GPtrArray *modules = g_ptr_array_new();
    g_autoptr(GPtrArray) options = build_options_new();

    find_route(survey, pyproject, setup);
    Walk walk = {survey,
                 g_ptr_array_new(),
                 g_ptr_array_new(),
                 options,
                 survey->route != ROUTE_NONE && survey->route != ROUTE_MESON_PYTHON,
                 0};
    survey->name = find_name(folder, pyproject, setup);
    survey->uses_torch =
        requires_torch(pyproject) ||
        g_regex_match_simple("\\btorch\\b", survey->route == ROUTE_NONE ? both : setup, G_REGEX_RAW,
                             0);
    survey->torch_range = text_match("[\"']torch *([<>=!][<>=!0-9.*, ]+)[\"']", both);
    survey->fixes_cxx17 = g_regex_match_simple("std[=:]c\\+\\+1[147]", both, G_REGEX_RAW, 0) &&
                          !strstr(both, "c++20");
    add_matches(modules, "", "CUDAExtension\\(\\s*(?:name\\s*=\\s*)?[\"']([A-Za-z_][\\w.]*)[\"']",
                setup);
    survey->names_targets =
        g_regex_match_simple("arch=compute_|-arch=sm_\\d", setup, G_REGEX_RAW, 0);
    survey->switches = find_switches(setup);
    survey->requirements = find_requirements(folder, pyproject, setup);
    walk_sources(&walk, folder, 0, false);
    if (survey->route == ROUTE_MESON_PYTHON) {
        read_meson(&walk, folder);
    }
    find_packages(modules, pyproject);
    survey->settings = build_options_choose(options);
    survey->modules = finish(modules);
    survey->operators = finish(walk.operators);
    survey->kernels = finish(walk.kernels);
    survey->tests = find_tests(folder);
    return survey;
}

void survey_free(Survey *survey)
{
    g_free(survey->name);
    g_free(survey->torch_range);
    g_strfreev(survey->modules);
    g_strfreev(survey->operators);
    g_strfreev(survey->kernels);
    g_free(survey->tests);
    g_strfreev(survey->switches);
    g_strfreev(survey->requirements);
    g_free(survey->variable);
    g_strfreev(survey->settings);
    g_free(survey);
}
