/* The operations that PostMark makes of a config, in its order. No I/O happens here. */
#pragma once

#include "model/outcome.h"
#include "model/postmark.h"

enum script_act {
    ACT_CREATE,
    ACT_TRANSACTIONS,
    ACT_DELETE,
    ACT_COUNT,
};

enum {
    SCRIPT_MOST_STEPS = 2 /* in one transaction */
};

struct step {
    uint32_t file;   /* its name: 1 for the first that is created */
    uint32_t folder; /* location * script_subdirectories() + subdirectory */
    uint32_t bytes;  /* to write or to read */
    uint32_t size;   /* of the file before the step */
    enum op_kind kind;
};

struct script;

/* NULL if a signal came meanwhile: with large files the generator has a long way to wind on. */
struct script *script_new(const struct postmark_config *config);
void script_free(struct script *script);
/* The steps of the act's next file or transaction, and how many they are. False at its end. */
bool script_next(struct script *script, enum script_act act, struct step *steps, unsigned *count);

/* Plays the script through, and fills in what each location's struct plot must hold. */
void script_forecast(const struct postmark_config *config, unsigned jobs, GPtrArray *plots);

static inline uint32_t script_subdirectories(const struct postmark_config *config)
{
    return (uint32_t)MAX(config->subdirectories, 1);
}

/* One job does all of a file's steps, which keeps them in order without a lock. */
static inline unsigned step_job(const struct step *step, unsigned jobs)
{
    return jobs > 1 ? step->file % jobs : 0;
}

typedef struct script script_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(script_t, script_free)
