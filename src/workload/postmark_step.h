/* Carries out PostMark's steps, with the reads and writes that the kernel would get from it. */
#pragma once

#include "workload/hand.h"
#include "workload/postmark_script.h"

/* The largest request that a step may make. */
size_t step_buffer_bytes(const struct postmark_config *config);
/* The size of the buffer that stdio would give a file in this tree. */
uint32_t step_stdio_bytes(const struct tree *tree);

struct location {
    struct tree *tree;
    uint32_t stdio_bytes;
};

bool step_perform(const struct step *step, const struct postmark_config *config,
                  const struct location *locations, struct hand *hand, GError **error);
