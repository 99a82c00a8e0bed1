#include "base/list.h"
#include "os/block.h"

struct block_stack *block_stack_new(void)
{
    struct block_stack *stack = g_new0(struct block_stack, 1);

    stack->tops = LIST_OF(g_free);
    stack->leaves = LIST_OF(g_free);
    stack->interrupt_lines = g_array_new(false, false, sizeof(unsigned));
    return stack;
}

void block_stack_free(struct block_stack *stack)
{
    g_ptr_array_unref(stack->tops);
    g_ptr_array_unref(stack->leaves);
    g_array_unref(stack->interrupt_lines);
    g_free(stack);
}
