/* A copy of a database moves its rows without making records of them. Whatever works on records
 * would be passed over in silence, even a step that is there to hide private values. */
#include "planner.h"

#include "sql/common/components.h"

weir_status weir__plan_check_copy(weir__planner *planner, const weir_node *node)
{
    const weir__document *document = planner->document;
    const weir__flow_plan *flow = &document->flow;
    size_t sources = 0, targets = 0;

    for (size_t i = 0; i < flow->source_count; i++)
        sources += flow->sources[i].type == &weir__database_source;
    for (size_t i = 0; i < flow->target_count; i++)
        targets += flow->targets[i].type == &weir__database_target;
    if (sources + targets == 0)
        return WEIR_OK;
    if (sources != 1 || targets != 1 || flow->source_count != 1 || flow->target_count != 1)
        return weir_node_refuse(
            node, planner->error,
            "a copy has one database source, one database target and no others; "
            "for one table, use sqlite, postgres or mariadb");

    const weir_node *hooks = document->hooks;
    if (flow->steps.step_count > 0 || flow->sources->step_count > 0 ||
        flow->targets->step_count > 0 || flow->targets->allow.test != NULL ||
        document->rejects != NULL || weir_node_get(hooks, "on_loading") != NULL ||
        weir_node_get(hooks, "on_loaded") != NULL || weir_node_get(hooks, "on_write") != NULL)
        return weir_node_refuse(node, planner->error,
                                "a copy moves tables as they are, so it takes no steps, types, "
                                "allow, rejects or hooks on records");
    return WEIR_OK;
}
