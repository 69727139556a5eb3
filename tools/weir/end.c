#include "end.h"

#include "commands.h"
#include "memory.h"

#include <ctype.h>
#include <string.h>
#include <weir/reader.h>

weir_node literal(const char *key, const char *text)
{
    return (weir_node){
        .key = key, .text = replace_all(text, "${", "$${"), .quoted = text[0] == '\0'};
}

const weir_option *option_of(const end *side, const char *name)
{
    const weir_option *option = weir_option_find(side->where.component->options, name);

    if (option == NULL && side->where.role == WEIR_ROLE_SOURCE)
        return weir_option_find(weir_catalog_keys(WEIR_KEYS_READING), name);
    return option;
}

weir_node *entry_of(weir_node *map, const char *key, weir_node_kind kind)
{
    weir_node *entry = (weir_node *)weir_node_get(map, key);
    return entry != NULL ? entry : add_node(map, (weir_node){kind, .key = key});
}

static const char *variable_for(const end *side, const char *name)
{
    char *variable =
        format_text("%s%s", side->where.role == WEIR_ROLE_SOURCE ? "SOURCE_" : "", name);

    for (char *at = variable; *at != '\0'; at++)
        *at = isalnum((unsigned char)*at) ? (char)toupper((unsigned char)*at) : '_';
    return format_text("${env:WEIR_%s}", variable);
}

/* A printed job names an environment variable where a secret was: for the password in an address,
 * or else for the whole value. */
static weir_node secret(const end *side, const char *name, const char *text)
{
    weir_node node = literal(name, text);
    weir_buffer hidden = {0};

    if (side->secrets == NULL || strcmp(name, "user") == 0)
        return node;
    if (strcmp(name, "url") == 0)
        weir_hide_passwords(replace_all(node.text, " ", "%20"), variable_for(side, "password"),
                            &hidden);
    else
        weir_buffer_printf(&hidden, "%s", variable_for(side, name));
    node.text = take_text(&hidden);
    side->secrets->are_hidden |= strstr(node.text, "${env:WEIR_") != NULL;
    return node;
}

void add_items(weir_node *list, const char *text)
{
    for (size_t size;; text += size + 1) {
        size = strcspn(text, ",");
        add_node(list, literal(NULL, format_text("%.*s", (int)size, text)));
        if (text[size] == '\0')
            return;
    }
}

/* A token may stand anywhere in a query, so a printed job leaves out all of such a URL. */
static weir_node input_path(const end *side, const char *text)
{
    weir_buffer shown = {0};

    weir_path_show(text, &shown);
    if (strcmp(take_text(&shown), text) == 0 || side->secrets == NULL)
        return literal(NULL, text);
    side->secrets->are_hidden = true;

    size_t number = ++side->secrets->urls;
    return (weir_node){.text =
                           variable_for(side, number > 1 ? format_text("url_%zu", number) : "url")};
}

/* A list is written with commas or by repeating the flag, and a map as NAME=VALUE. */
static void put(end *side, const weir_option *option, const char *text)
{
    const char *name = option->name, *equals = strchr(text, '=');
    bool is_code = option->flags & WEIR_OPTION_CODE,
         is_secret = (option->flags & WEIR_OPTION_SECRET) || strcmp(name, "url") == 0;
    weir_node *entry = entry_of(&side->options, name, WEIR_NODE_LIST);

    if (option->kind == WEIR_OPTION_NODE && equals != NULL && !is_code) {
        if (entry->kind != WEIR_NODE_MAP)
            *entry = (weir_node){WEIR_NODE_MAP, .key = name};
        const char *key = format_text("%.*s", (int)(equals - text), text);
        *entry_of(entry, key, WEIR_NODE_TEXT) =
            is_secret ? secret(side, key, equals + 1) : literal(key, equals + 1);
    } else if (option->kind == WEIR_OPTION_TEXTS && strcmp(name, "path") == 0) {
        add_node(entry, input_path(side, text));
    } else if (option->kind == WEIR_OPTION_TEXTS && !is_code) {
        add_items(entry, text);
    } else if (is_code && option->kind == WEIR_OPTION_TEXTS &&
               side->where.role == WEIR_ROLE_TARGET) {
        add_node(entry, (weir_node){.text = text, .quoted = true});
    } else if (is_code) {
        *entry = (weir_node){.key = name, .text = text, .quoted = true};
    } else {
        *entry = is_secret ? secret(side, name, text) : literal(name, text);
    }
}

bool put_if_taken(end *side, const char *name, const char *text)
{
    const weir_option *option = option_of(side, name);

    if (option != NULL)
        put(side, option, text);
    return option != NULL;
}
