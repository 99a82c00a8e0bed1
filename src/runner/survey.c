#include "runner/survey.h"

#include "base/list.h"
#include "base/random.h"
#include "os/machine.h"
#include "probe/takeover.h"
#include "workload/file_plan.h"
#include "workload/plot.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#define USUAL_ALIGNMENT 512

static bool makes_files(const struct setup_plan *setup)
{
    FOR_EACH (const struct phase_plan, phase, setup->phases)
        if (workload_of(phase)->footing != ON_ANYTHING && phase_touches_target(phase) &&
            !setup->files_as_named)
            return true;
    return false;
}

static bool survey_directory(const struct survey_subject *subject, struct survey *survey,
                             GError **error)
{
    const struct target *target = subject->target;
    bool try_a_file = makes_files(subject->setup) && !subject->dry_run;
    int fd = try_a_file ? file_open_unnamed(target->path) : -1;

    if (try_a_file ? fd < 0 : makes_files(subject->setup) && access(target->path, W_OK) != 0)
        return refuse(error, "cannot make a file in %s: %s", target->name, g_strerror(errno));
    survey->direct_alignment = fd < 0 ? USUAL_ALIGNMENT : file_direct_alignment(fd);
    survey->free_bytes = target_free_bytes(target);
    survey->may_write = true;
    if (fd >= 0)
        close(fd);
    FOR_EACH (const struct phase_plan, phase, subject->setup->phases)
        if (!plots_check(phase, target, error))
            return false;
    return true;
}

static bool engines_suit(const struct survey_subject *subject, GError **error)
{
    const struct target *target = subject->target;

    FOR_EACH (const struct phase_plan, phase, subject->setup->phases)
        if (phase->load.engine &&
            !engine_suits(engine_find(phase->load.engine, NULL), target->fd, target->name, error))
            return false;
    return true;
}

static bool streams_fit(const struct survey_subject *subject, GError **error)
{
    g_autoptr(file_plan_t) files = file_plan_new(subject->target, NULL, false);

    return subject->setup->files_as_named || file_plan_add(files, subject->setup, error);
}

bool survey_take(const struct survey_subject *subject, struct survey *survey,
                 struct ata_identity *offer, GError **error)
{
    const struct target *target = subject->target;
    struct stat status = {0};

    fstat(target->fd, &status);
    *survey = (struct survey){
        .kind = target->kind,
        .place = random_mix(status.st_dev) ^ status.st_ino,
        .filesystem = status.st_dev,
        .size_bytes = target->size_bytes,
        .memory_bytes = memory_available_bytes(),
        .in_memory = mount_is_memory(&target->mount),
    };
    if ((setup_has_own_driver(subject->setup)
             ? !takeover_check(target, subject->setup->settings, offer, error)
             : !engines_suit(subject, error)) ||
        !streams_fit(subject, error))
        return false;
    if (target->kind == TARGET_DIRECTORY)
        return survey_directory(subject, survey, error);
    if (target->kind == TARGET_FILE) {
        survey->hole_bytes =
            target->size_bytes - MIN(target->size_bytes, (uint64_t)status.st_blocks * 512);
        survey->free_bytes = target_free_bytes(target);
    }
    survey->direct_alignment = file_direct_alignment(target->fd);
    survey->may_write = target_is_named_in(target, subject->plan->destroy_data);
    return true;
}
