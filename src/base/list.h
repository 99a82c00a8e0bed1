/* Walking a GPtrArray. */
#pragma once

#include <glib.h>

/* FOR_EACH (struct phase, phase, setup->phases) declares `phase` and `phase_index`. */
#define FOR_EACH(type, item, list)                                                                 \
    for (guint item##_index = 0, item##_done = 1; item##_done && item##_index < (list)->len;       \
         item##_index++)                                                                           \
        for (type *item = (item##_done = 0, (list)->pdata[item##_index]); !item##_done;            \
             item##_done = 1)

#define LIST_OF(free_item) g_ptr_array_new_with_free_func((GDestroyNotify)(free_item))
