/* `weir copy`: turns its operands and flags into a job, which then runs like any other. */
#include "commands.h"
#include "memory.h"
#include "terminal.h"

#include <string.h>

/* A printed job names an environment variable where a password was. */
static weir_node address_of(const char *operand, const char *variable, bool hides, bool *hid_secret)
{
    weir_node options = {WEIR_NODE_MAP, .key = "database"};
    weir_node *address = add_node(&options, literal("address", operand));
    weir_buffer hidden = {0};

    if (!hides)
        return options;
    weir_hide_passwords(replace_all(address->text, " ", "%20"), variable, &hidden);

    const char *shown = take_text(&hidden);
    if (strstr(shown, variable) != NULL) {
        address->text = shown;
        *hid_secret = true;
    }
    return options;
}

static void add_list(weir_node *options, const char *key, weir_texts flags)
{
    weir_node list = {WEIR_NODE_LIST, .key = key};

    for (size_t i = 0; i < flags.count; i++)
        add_items(&list, flags.items[i].text);
    if (list.count > 0)
        add_node(options, list);
}

int copy_command(const invocation *call)
{
    static const char *const passed[] = {"mode", "lowercase", "verify", "connections"};
    bool hides = call->flags.print_job, hid_secret = false;
    weir_node from =
        address_of(call->operands[0], "${env:WEIR_SOURCE_PASSWORD}", hides, &hid_secret);
    weir_node to = address_of(call->operands[1], "${env:WEIR_PASSWORD}", hides, &hid_secret);
    weir_node document = {.kind = WEIR_NODE_MAP};

    add_list(&from, "tables", call->flags.tables);
    add_list(&from, "exclude", call->flags.exclude);
    for (size_t i = 0; i < sizeof passed / sizeof *passed; i++) {
        const weir_node *given = weir_node_get(&call->own, passed[i]);
        if (given != NULL)
            add_node(&to, literal(passed[i], given->text));
    }
    add_node(add_node(&document, (weir_node){WEIR_NODE_MAP, .key = "source"}), from);
    add_node(add_node(&document, (weir_node){WEIR_NODE_MAP, .key = "target"}), to);
    return run_or_print(&document, call, hid_secret);
}
