#include "completion.h"

#include "commands.h"
#include "memory.h"

#include <string.h>

static bool add_name(const weir_component *component, void *out)
{
    weir_buffer_printf(out, " %s", component->name);
    return true;
}

/* The words that a flag's value may be, each after a space; empty if it may be anything. */
static const char *values_of(const weir_option *flag)
{
    weir_buffer words = {0};

    for (size_t i = 0; flag->choices != NULL && flag->choices[i] != NULL; i++)
        weir_buffer_printf(&words, " %s", flag->choices[i]);
    if (strcmp(flag->name, "from") == 0 || strcmp(flag->name, "to") == 0) {
        weir_buffer_printf(&words, " tsv");
        weir_catalog_each(flag->name[0] == 'f' ? WEIR_ROLE_SOURCE : WEIR_ROLE_TARGET, add_name,
                          &words);
    }
    return take_text(&words);
}

static const char *help_topics(void)
{
    weir_buffer words = {0};

    weir_buffer_printf(&words, "job steps");
    for (const command *known = commands; known->name != NULL; known++)
        weir_buffer_printf(&words, " %s", known->name);
    for (weir_role role = WEIR_ROLE_SOURCE; role <= WEIR_ROLE_TARGET; role++)
        weir_catalog_each(role, add_name, &words);
    return take_text(&words);
}

static void each_completed_flag(const command *of, flag_visitor *visit, weir_buffer *out)
{
    each_flag(of, visit, out);
    if (of->passes)
        each_passed_flag(of, visit, out);
}

static void add_bash_flag(const weir_option *flag, void *out)
{
    weir_buffer_printf(out, " %s", spell_flag(flag->name));
}

static void add_bash_values(const weir_option *flag, void *out)
{
    const char *values = values_of(flag);

    if (values[0] != '\0')
        weir_buffer_printf(out, "        [[ $previous == %s ]] && words='%s'\n",
                           spell_flag(flag->name), values + 1);
}

void write_bash_completion(weir_buffer *out)
{
    weir_buffer_printf(out,
                       "# bash completion for weir. Where it offers nothing, bash offers files.\n"
                       "_weir() {\n"
                       "    local current=${COMP_WORDS[COMP_CWORD]} words='' flags=''\n"
                       "    local previous=${COMP_WORDS[COMP_CWORD - 1]}\n"
                       "    # bash splits --mode=append into three words.\n"
                       "    [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD - 2]}\n"
                       "    [[ $current == = ]] && current=\n"
                       "    case ${COMP_WORDS[1]} in\n");
    for (const command *known = commands; known->name != NULL; known++) {
        weir_buffer_printf(out, "    %s)\n        flags='--help", known->name);
        each_completed_flag(known, add_bash_flag, out);
        weir_buffer_printf(out, "'\n");
        if (known->run == help_command)
            weir_buffer_printf(out, "        words='%s'\n", help_topics());
        each_completed_flag(known, add_bash_values, out);
        weir_buffer_printf(out, "        ;;\n");
    }
    weir_buffer_printf(out, "    esac\n"
                            "    [[ $current == -* ]] && words=$flags\n"
                            "    ((COMP_CWORD == 1)) && words='--help --version");
    for (const command *known = commands; known->name != NULL; known++)
        weir_buffer_printf(out, " %s", known->name);
    weir_buffer_printf(out, "'\n"
                            "    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$current\")\n"
                            "}\n"
                            "complete -o default -o bashdefault -F _weir weir\n");
}

/* For a description in _arguments, within single quotes. */
static const char *for_zsh(const char *text)
{
    static const char *const changes[][2] = {
        {"\\", "\\\\"}, {"[", "\\["}, {"]", "\\]"}, {":", "\\:"}, {"'", "'\\''"}};

    for (size_t i = 0; text != NULL && i < sizeof changes / sizeof *changes; i++)
        text = replace_all(text, changes[i][0], changes[i][1]);
    return text != NULL ? text : "";
}

static void add_zsh_flag(const weir_option *flag, void *out)
{
    const char *values = values_of(flag);
    bool has_value = flag->kind != WEIR_OPTION_FLAG;

    weir_buffer_printf(out, "        '%s%s%s[%s]", flag->kind == WEIR_OPTION_TEXTS ? "*" : "",
                       spell_flag(flag->name), has_value ? "=" : "", for_zsh(flag->help));
    if (values[0] != '\0')
        weir_buffer_printf(out, ":value:(%s)", values + 1);
    else if (has_value)
        weir_buffer_printf(out, ":value:%s", flag->kind == WEIR_OPTION_TEXT ? "_files" : " ");
    weir_buffer_printf(out, "' \\\n");
}

void write_zsh_completion(weir_buffer *out)
{
    weir_buffer_printf(out, "#compdef weir\n\nif ((CURRENT == 2)); then\n    local -a known=(\n");
    for (const command *known = commands; known->name != NULL; known++)
        weir_buffer_printf(out, "        '%s:%s'\n", known->name, for_zsh(known->help));
    weir_buffer_printf(out, "    )\n    [[ $PREFIX == -* ]] && known=(--help --version)\n"
                            "    _describe command known\n    return\nfi\n\n"
                            "shift words\n((CURRENT--))\ncase $words[1] in\n");
    for (const command *known = commands; known->name != NULL; known++) {
        weir_buffer_printf(out, "%s)\n    _arguments -S \\\n", known->name);
        each_completed_flag(known, add_zsh_flag, out);
        if (known->run == help_command)
            weir_buffer_printf(out, "        ':name:(%s)'\n    ;;\n", help_topics());
        else
            weir_buffer_printf(out, "        '*:file:_files'\n    ;;\n");
    }
    weir_buffer_printf(out, "esac\n");
}
