#include "cli/manual.h"

#include "base/asset.h"
#include "base/version.h"

#define PURPOSE "builds, labels, checks and publishes CUDA wheels from a matrix"

enum {
    WIDTH = 79,
    COMMAND_COLUMN = 14,
    FLAG_COLUMN = 24,
};

typedef struct {
    const char *term, *meaning;
} Entry;

static const Entry variables[] = {
    {"WHEELMATRIX_CACHE", "The folder of the store, the sources and the toolchains. On Windows the "
                          "default is `%LOCALAPPDATA%\\wheelmatrix`."},
    {"WHEELMATRIX_WORK", "The folder in which cells are compiled."},
    {"WHEELMATRIX_COMPATIBILITY", "A file that amends the data on torch, CUDA and GPUs."},
    {"WHEELMATRIX_DOWNLOADS", "A file that says where toolchains are downloaded from."},
    {"WHEELMATRIX_GIT_TOKEN", "The token for a private git source."},
    {"WHEELMATRIX_REMOTE_TOKEN", "The token for a remote cache."},
    {"GH_TOKEN, GITHUB_TOKEN", "The token for `publish`, and for git sources on GitHub."},
    {"GITHUB_ACTIONS", "Where it is `true`, `build` folds logs, annotates and writes a summary."},
    {0},
};

static const Entry exit_codes[] = {
    {"0", "Done."},
    {"1", "A build or an upload failed, or standard output could not be written."},
    {"2", "Bad usage or a bad matrix."},
    {"3", "A wheel failed its audit or its verification, or does not fit the machine."},
    {"4", "A GPU run was asked for, and no GPU fits."},
    {"75", "Stopped at the deadline. Run it again."},
    {"130", "Interrupted."},
    {0},
};

/* How one format writes each part. Code stands between backticks in all text. */
typedef struct {
    const char *frame; /* the asset that holds the whole manual */
    void (*heading)(GString *page, const char *name, const char *usage);
    void (*paragraph)(GString *page, const char *text);
    void (*table)(GString *page, const char *heading);
    void (*row)(GString *page, const char *term, const char *meaning);
} Style;

/* Continues the last line, which is `indent` long. `guard` starts each line. */
static void append_wrapped(GString *page, const char *text, int indent, const char *guard)
{
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    size_t column = indent + strlen(guard);

    g_string_append(page, guard);
    for (char **word = words; *word; word++) {
        if (word != words && column + 1 + strlen(*word) > WIDTH) {
            g_string_append_printf(page, "\n%*s%s", indent, "", guard);
            column = indent + strlen(guard);
        } else if (word != words) {
            g_string_append_c(page, ' ');
            column++;
        }
        g_string_append(page, *word);
        column += strlen(*word);
    }
    g_string_append_c(page, '\n');
}

static void text_wrapped(GString *page, const char *text, int indent)
{
    g_autoptr(GString) plain = g_string_new(text);

    g_string_replace(plain, "`", "", 0);
    append_wrapped(page, plain->str, indent, "");
}

static void text_heading(GString *page, G_GNUC_UNUSED const char *name, const char *usage)
{
    g_string_append_printf(page, "usage: %s\n", usage);
}

static void text_paragraph(GString *page, const char *text)
{
    text_wrapped(g_string_append_c(page, '\n'), text, 0);
}

static void text_table(GString *page, G_GNUC_UNUSED const char *heading)
{
    g_string_append_c(page, '\n');
}

static void text_row(GString *page, const char *term, const char *meaning)
{
    g_string_append_printf(page, "  %-*s", FLAG_COLUMN - 2, term);
    if (strlen(term) + 4 > FLAG_COLUMN) {
        g_string_append_printf(page, "\n%*s", FLAG_COLUMN, "");
    }
    text_wrapped(page, meaning, FLAG_COLUMN);
}

/* Without the escapes, roff sets a typographic hyphen and tilde, which no shell accepts. */
static char *roff_escape(const char *text)
{
    GString *escaped = g_string_new("");
    bool in_code = false;

    for (; *text; text++) {
        if (*text == '`') {
            in_code = !in_code;
            g_string_append(escaped, in_code ? "\\fB" : "\\fR");
        } else if (strchr("\\-~'", *text)) {
            g_string_append(escaped, *text == '-'    ? "\\-"
                                     : *text == '~'  ? "\\(ti"
                                     : *text == '\'' ? "\\(aq"
                                                     : "\\e");
        } else {
            g_string_append_c(escaped, *text);
        }
    }
    return g_string_free(escaped, FALSE);
}

static void man_heading(GString *page, const char *name, const char *usage)
{
    g_autofree char *escaped = roff_escape(usage);

    g_string_append_printf(page, ".SS %s\n\\fB%s\\fR\n", name, escaped);
}

static void man_text(GString *page, const char *text)
{
    g_autofree char *escaped = roff_escape(text);

    append_wrapped(page, escaped, 0, "\\&");
}

static void man_paragraph(GString *page, const char *text)
{
    man_text(g_string_append(page, ".PP\n"), text);
}

static void man_table(G_GNUC_UNUSED GString *page, G_GNUC_UNUSED const char *heading)
{
}

static void man_row(GString *page, const char *term, const char *meaning)
{
    g_autofree char *escaped = roff_escape(term);

    g_string_append_printf(page, ".TP\n\\fB%s\\fR\n", escaped);
    man_text(page, meaning);
}

static void markdown_heading(GString *page, const char *name, const char *usage)
{
    g_string_append_printf(page, "\n## %s\n\n`%s`\n", name, usage);
}

static void markdown_paragraph(GString *page, const char *text)
{
    append_wrapped(g_string_append_c(page, '\n'), text, 0, "");
}

static void markdown_table(GString *page, const char *heading)
{
    g_string_append_printf(page, "\n| %s | meaning |\n|---|---|\n", heading);
}

static void markdown_row(GString *page, const char *term, const char *meaning)
{
    g_string_append_printf(page, "| `%s` | %s |\n", term, meaning);
}

static const Style styles[] = {
    [MANUAL_TEXT] = {NULL, text_heading, text_paragraph, text_table, text_row},
    [MANUAL_MAN] = {"cli/manual.1.in", man_heading, man_paragraph, man_table, man_row},
    [MANUAL_MARKDOWN] = {"cli/manual.md.in", markdown_heading, markdown_paragraph, markdown_table,
                         markdown_row},
};

static void write_flag(GString *page, const Style *style, const Flag *flag)
{
    g_autofree char *term =
        g_strconcat("--", flag->name, flag->value ? " " : NULL, flag->value, NULL);
    g_autoptr(GString) meaning = g_string_new(flag->help);

    if (flag->choices) {
        g_autofree char *all = g_strjoinv("`, `", (char **)flag->choices);
        g_string_append_printf(meaning, " One of `%s`.", all);
    }
    if (flag_default(flag)) {
        g_string_append_printf(meaning, " Default: `%s`.", flag_default(flag));
    }
    if (flag->repeats) {
        g_string_append(meaning, " May be repeated.");
    }
    style->row(page, term, meaning->str);
}

static void write_command(GString *page, const Style *style, const Subcommand *command)
{
    g_autofree char *usage =
        g_strdup_printf("wheelmatrix %s%s %s", command->name,
                        command->flags->name ? " [FLAG...]" : "", command->operands.synopsis);
    g_autofree char *example =
        g_strdup_printf("Example: `wheelmatrix %s %s`", command->name, command->example);

    style->heading(page, command->name, usage);
    style->paragraph(page, command->description);
    if (command->flags->name) {
        style->table(page, "flag");
    }
    for (const Flag *flag = command->flags; flag->name; flag++) {
        write_flag(page, style, flag);
    }
    style->paragraph(page, example);
}

static void fill_in_table(GString *page, const char *mark, const Style *style, const char *heading,
                          const Entry *entries)
{
    g_autoptr(GString) table = g_string_new("");

    style->table(table, heading);
    for (; entries->term; entries++) {
        style->row(table, entries->term, entries->meaning);
    }
    g_string_replace(page, mark, table->str, 1);
}

static void write_whole(GString *page, const Style *style, const Subcommand *only)
{
    g_autoptr(GString) sections = g_string_new("");

    for (int i = 0; commands[i]; i++) {
        if (!only || only == commands[i]) {
            write_command(sections, style, commands[i]);
        }
    }
    g_string_append(page, asset_text(style->frame));
    g_string_replace(page, "@VERSION@", WHEELMATRIX_VERSION, 0);
    g_string_replace(page, "@PURPOSE@", PURPOSE, 0);
    g_string_replace(page, "@COMMANDS@\n", sections->str, 1);
    fill_in_table(page, "@VARIABLES@\n", style, "variable", variables);
    fill_in_table(page, "@EXIT_CODES@\n", style, "code", exit_codes);
}

static void write_overview(GString *page)
{
    g_string_append(page,
                    "wheelmatrix " PURPOSE ".\n"
                    "Each combination of Python, torch, CUDA and GPU targets is a cell, and gives\n"
                    "one wheel. A recipe is a matrix file with its patches and checks.\n\n"
                    "usage: wheelmatrix COMMAND [ARGUMENT...]\n"
                    "       wheelmatrix --version\n\n");
    for (int i = 0; commands[i]; i++) {
        g_string_append_printf(page, "  %-*s%s\n", COMMAND_COLUMN - 2, commands[i]->name,
                               commands[i]->summary);
    }
    g_string_append(page, "\n`wheelmatrix help COMMAND` lists a command's flags.\n");
}

char *manual_write(const Subcommand *command, ManualFormat format)
{
    GString *page = g_string_new("");

    if (format != MANUAL_TEXT) {
        write_whole(page, &styles[format], command);
    } else if (command) {
        write_command(page, &styles[format], command);
    } else {
        write_overview(page);
    }
    return g_string_free(page, FALSE);
}
