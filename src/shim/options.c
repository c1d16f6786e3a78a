#include "shim/options.h"

#include "io/job.h"

typedef struct {
    Role role;
    bool has_value;
    const char *spellings; /* options apart by spaces, an option's own spellings by | */
} Group;

static const Group nvcc_groups[] = {
    {ROLE_COMPILE, false, "-c|--compile -dc|--device-c -dw|--device-w"},
    {ROLE_NO_OBJECT, false,
     "-E|--preprocess -M|--generate-dependencies -MM|--generate-nonsystem-dependencies -ptx|--ptx "
     "-cubin|--cubin -fatbin|--fatbin -cuda|--cuda -optix-ir|--optix-ir -ltoir|--ltoir"},
    {ROLE_OUTPUT, true, "-o|--output-file"},
    {ROLE_FOLDER, true, "-I|--include-path -isystem|--system-include -L|--library-path"},
    {ROLE_HEADER, true, "-include|--pre-include"},
    {ROLE_DEPENDENCIES, false,
     "-MD|--generate-dependencies-with-compile "
     "-MMD|--generate-nonsystem-dependencies-with-compile"},
    {ROLE_DEPFILE, true, "-MF|--dependency-output"},
    {ROLE_DEPFILE_TARGET, true, "-MT|--dependency-target-name"},
    {ROLE_PHONY, false, "-MP|--generate-dependency-targets"},
    {ROLE_THREADS, true, "-t|--threads"},
    {ROLE_TARGET, true, "-gencode|--generate-code -arch|--gpu-architecture -code|--gpu-code"},
    {ROLE_HOST_COMPILER, true, "-ccbin|--compiler-bindir"},
    {ROLE_HOST_FLAGS, true, "-Xcompiler|--compiler-options"},
    {ROLE_PTXAS_FLAGS, true, "-Xptxas|--ptxas-options"},
    {ROLE_OPTIONS_FILE, true, "-optf|--options-file"},
    {ROLE_PLAIN, true,
     "-D|--define-macro -U|--undefine-macro -O|--optimize -std|--std -x|--x -l|--library "
     "-m|--machine -rdc|--relocatable-device-code -maxrregcount|--maxrregcount -ftz|--ftz "
     "-prec-div|--prec-div -prec-sqrt|--prec-sqrt -fmad|--fmad -Werror|--Werror "
     "-diag-suppress|--diag-suppress -diag-error|--diag-error -diag-warn|--diag-warn "
     "-default-stream|--default-stream -cudart|--cudart -cudadevrt|--cudadevrt "
     "-ftemplate-backtrace-limit|--ftemplate-backtrace-limit -ftemplate-depth|--ftemplate-depth "
     "-compress-mode|--compress-mode -frandom-seed|--frandom-seed -dopt|--dopt "
     "-Ofc|--Ofast-compile -Xfatbin|--fatbin-options -Xcudafe|--cudafe-options "
     "-Xlinker|--linker-options -Xnvlink|--nvlink-options "
     "-static-global-template-stub|--static-global-template-stub "
     "-device-entity-has-hidden-visibility|--device-entity-has-hidden-visibility"},
    {ROLE_PLAIN, false,
     "-g|--debug -lineinfo|--generate-line-info -use_fast_math|--use_fast_math -m64|--m64 "
     "-expt-relaxed-constexpr|--expt-relaxed-constexpr -extended-lambda|--extended-lambda "
     "-expt-extended-lambda|--expt-extended-lambda -w|--disable-warnings -shared|--shared "
     "-dlink|--device-link -res-usage|--resource-usage -restrict|--restrict "
     "-extra-device-vectorization|--extra-device-vectorization -no-compress|--no-compress "
     "-allow-unsupported-compiler|--allow-unsupported-compiler -Wreorder|--Wreorder "
     "-forward-unknown-to-host-compiler|--forward-unknown-to-host-compiler "
     "-Wno-deprecated-gpu-targets|--Wno-deprecated-gpu-targets -noeh|--no-exceptions "
     "-Wno-deprecated-declarations|--Wno-deprecated-declarations "
     "-err-no|--display-error-number -no-err-no|--no-display-error-number "
     "-nohdinitlist|--no-host-device-initializer-list -keep-device-functions|"
     "--keep-device-functions -Wext-lambda-captures-this|--Wext-lambda-captures-this"},
    /* Each of these could cost more than its lease, or has a value that looks like an input. */
    {ROLE_UNKNOWN, true,
     "-keep-dir|--keep-dir "
     "-odir|--output-directory -split-compile|--split-compile -time|--time"},
};

static const Group host_groups[] = {
    {ROLE_COMPILE, false, "-c"},
    {ROLE_NO_OBJECT, false, "-E -S -M -MM -fsyntax-only"},
    {ROLE_OUTPUT, true, "-o"},
    {ROLE_FOLDER, true, "-I -isystem -iquote -idirafter -L -B --sysroot"},
    {ROLE_HEADER, true, "-include -imacros"},
    {ROLE_DEPENDENCIES, false, "-MD -MMD"},
    {ROLE_DEPFILE, true, "-MF"},
    {ROLE_DEPFILE_TARGET, true, "-MT -MQ"},
    {ROLE_PHONY, false, "-MP"},
    {ROLE_PLAIN, true, "-D -U -x -l --param"},
    {ROLE_PLAIN, false, "-pthread -pipe -pedantic -pedantic-errors -w -ansi -shared -nostdinc"},
    {ROLE_UNKNOWN, true,
     "-Xlinker -Xassembler -Xpreprocessor -Xclang -isysroot -iprefix -iwithprefixbefore "
     "-iwithprefix "
     "-dumpbase -dumpdir -aux-info -z -T"},
};

/* cl takes "/" for "-" too. No call of it is split, so we need only its files. */
static const Group msvc_groups[] = {
    {ROLE_COMPILE, false, "-c"},     {ROLE_NO_OBJECT, false, "-E -EP -P -Zs"},
    {ROLE_OUTPUT, true, "-Fo: -Fo"}, {ROLE_FOLDER, true, "-I -external:I"},
    {ROLE_HEADER, true, "-FI"},      {ROLE_SOURCE, true, "-Tp -Tc"},
    {ROLE_PLAIN, true, "-D -U"},
};

/* Whole families of the host compiler's flags are plain, but for a few that touch files or depend
 * on the machine. */
static bool host_family_is_plain(const char *argument)
{
    static const char *const families[] = {"-O", "-g", "-W", "-f", "-m", "-std="};
    static const char *const exceptions[] = {
        "native",
        "-Wa,",
        "-Wp,",
        "split-dwarf",
        "plugin",
        "profile",
        "-fdump",
        "stack-usage",
        "-fsave-",
        "list=",
        "module",
        "coverage",
        "callgraph",
        "-fopt-info",
        "-fpch",
        "-flto",
        "time-trace",
        "-fdeps",
        "-fpreprocessed",
        "branch-probabilities",
        "-fdirectives-only",
    };
    bool plain = g_str_has_prefix(argument, "-Wp,-D") || g_str_has_prefix(argument, "-Wp,-U");

    if (plain) {
        return !strchr(argument + strlen("-Wp,"), ',');
    }
    for (size_t i = 0; i < G_N_ELEMENTS(families); i++) {
        plain |= g_str_has_prefix(argument, families[i]);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(exceptions); i++) {
        plain &= !strstr(argument, exceptions[i]);
    }
    return plain;
}

typedef enum {
    JOIN_NONE,   /* -o file */
    JOIN_EQUALS, /* --std=c++17 */
    JOIN_DIRECT, /* -Ifolder */
} Join;

static bool match(const char *spelling, size_t length, Join join, bool nvcc, const char *argument)
{
    if (strncmp(argument + 1, spelling + 1, length - 1) != 0) {
        return false;
    }
    if (join == JOIN_DIRECT) {
        /* nvcc joins a value only to these letters; -ofile or -lineinfo is something else. */
        return !nvcc || (length == 2 && strchr("IDULlOt", spelling[1]) &&
                         (spelling[1] != 't' || g_ascii_isdigit(argument[2])));
    }
    return join == JOIN_NONE ? argument[length] == '\0'
                             : argument[length] == '=' && (nvcc || spelling[1] == '-');
}

static bool find_in_group(const Group *group, Join join, bool nvcc, char *const *arguments,
                          Option *option)
{
    const char *first = group->spellings;

    for (const char *at = first; *at;) {
        size_t length = strcspn(at, " |");
        if (match(at, length, join, nvcc, arguments[0])) {
            g_autofree char *name = g_strndup(first, strcspn(first, " |"));
            *option = (Option){group->role, g_intern_string(name), NULL, 1};
            if (join != JOIN_NONE) {
                option->value = arguments[0] + length + (join == JOIN_EQUALS);
            } else if (group->has_value) {
                option->value = arguments[1];
                option->length += arguments[1] != NULL;
                option->role = arguments[1] ? group->role : ROLE_UNKNOWN;
            }
            return true;
        }
        at += length + (at[length] != '\0');
        first = at[-1] == ' ' ? at : first;
    }
    return false;
}

static Option find(const Group *groups, size_t count, bool nvcc, char *const *arguments)
{
    Option option = {ROLE_UNKNOWN, arguments[0], NULL, 1};

    for (Join join = JOIN_NONE; join <= JOIN_DIRECT; join++) {
        for (size_t i = 0; i < count; i++) {
            if ((join == JOIN_NONE || groups[i].has_value) &&
                find_in_group(&groups[i], join, nvcc, arguments, &option)) {
                return option;
            }
        }
    }
    return option;
}

bool option_is_preprocessors(const Option *option)
{
    return option->value &&
           g_strv_contains(ARGV("-D", "-U", "-I", "-isystem", "-iquote", "-idirafter"),
                           option->name);
}

Option option_of_nvcc(char *const *arguments)
{
    return find(nvcc_groups, G_N_ELEMENTS(nvcc_groups), true, arguments);
}

Option option_of_host(char *const *arguments)
{
    Option option = find(host_groups, G_N_ELEMENTS(host_groups), false, arguments);

    if (option.role == ROLE_UNKNOWN && host_family_is_plain(arguments[0])) {
        option.role = ROLE_PLAIN;
    }
    return option;
}

Option option_of_msvc(char *const *arguments)
{
    return find(msvc_groups, G_N_ELEMENTS(msvc_groups), false, arguments);
}
