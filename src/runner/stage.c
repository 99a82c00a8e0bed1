#include "runner/stage.h"

bool stage_visit(struct stage *stage, unsigned setup, GError **error)
{
    if (stage->entered && stage->count == 1)
        return true;
    if (!stage_end(stage, error))
        return false;
    stage->entered = stage->executors[setup];
    return stage->entered->ops->enter(stage->entered, error);
}

bool stage_begin(struct stage *stage, GError **error)
{
    if (stage->begun)
        return true;
    stage->begun = true;
    return stage->entered->ops->begin(stage->entered, error);
}

bool stage_end(struct stage *stage, GError **error)
{
    if (!stage->entered || !stage->begun)
        return true;
    stage->begun = false;
    return stage->entered->ops->end(stage->entered, unless_set(error));
}
