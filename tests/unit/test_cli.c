#include "cli/command.h"
#include "cli/output.h"

static void test_defuse(void)
{
    static const char *const cases[][2] = {
        {"plain\té 漢 a::b [x] #[y]\n", "plain\té 漢 a::b [x] #[y]\n"},
        {"\033[2J\a\x7f", "\\x1b[2J\\x07\\x7f"},
        {"\xc2\x9b 31m", "\\x9b 31m"},
        {"bad \xff byte", "bad \xef\xbf\xbd byte"},
        {"one\r\ntwo\rthree", "one\ntwo\nthree"},
        {"::error::x", "\\::error::x"},
        {"a\n \t::add-mask::x", "a\n \t\\::add-mask::x"},
        {"a\r::x::", "a\n\\::x::"},
        {"\u3000::x::", "\u3000\\::x::"},
        {"\ufe0f:\ufe0f:x::", "\ufe0f\\:\ufe0f:x::"},
        {"a ###[error]b", "a ###\\[error]b"},
        {"#\ufe0f#[error]", "#\ufe0f#\\[error]"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *once = output_defuse(cases[i][0]);
        g_autofree char *twice = output_defuse(once);
        g_assert_cmpstr(once, ==, cases[i][1]);
        g_assert_cmpstr(twice, ==, once);
    }
}

/* What the writers of the manual and of the completions rely on. */
static void test_tables(void)
{
    for (int i = 0; commands[i]; i++) {
        g_assert_true(commands[i]->operands.least == 0 || commands[i]->operands.wanted);
        for (const Flag *flag = commands[i]->flags; flag->name; flag++) {
            g_assert_true(command_flag(commands[i], flag->name) == flag);
            g_assert_true(g_str_has_suffix(flag->help, "."));
            g_assert_null(strpbrk(flag->help, "|<\t\n"));
            g_assert_true(flag->value || !(flag_default(flag) || flag->repeats));
        }
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/cli/defuse", test_defuse);
    g_test_add_func("/cli/tables", test_tables);
    return g_test_run();
}
