#include "probe/change.h"

#include "ata/mode.h"
#include "base/list.h"
#include "base/text.h"
#include "guard/journal.h"
#include "os/libata.h"
#include "os/platform.h"
#include "os/setting.h"
#include "probe/drive.h"
#include "probe/inventory.h"
#include "probe/settings.h"

static json_t *list_in(json_t *run, const char *key)
{
    if (!json_object_get(run, key))
        json_object_set_new(run, key, json_array());
    return json_object_get(run, key);
}

static void add_change(struct result *result, const char *disk, const char *key, json_t *before,
                       json_t *after)
{
    json_array_append_new(list_in(result->run, "changes"),
                          json_pack("{s:s, s:s, s:O*, s:O*}", "disk", disk, "key", key, "old",
                                    json_object_get(before, key), "new",
                                    json_object_get(after, key)));
}

void change_record(struct result *result, const char *disk, json_t *before, json_t *after)
{
    g_autoptr(json_t) either = json_copy(before);
    const char *key;
    json_t *value;

    json_object_update(either, after);
    json_object_foreach (either, key, value)
        if (!json_equal(json_object_get(before, key), json_object_get(after, key)))
            add_change(result, disk, key, before, after);
}

/* A disk that is to be changed. */
struct patient {
    char *disk;
    json_t *before;
    const char *wanted[SETTING_COUNT];
};

static void patient_free(struct patient *patient)
{
    g_free(patient->disk);
    json_decref(patient->before);
    g_free(patient);
}

static struct patient *patient_for(GPtrArray *patients, const char *disk)
{
    FOR_EACH (struct patient, known, patients)
        if (text_equal(known->disk, disk))
            return known;

    struct patient *patient = g_new(struct patient, 1);

    *patient = (struct patient){g_strdup(disk), json_object()};
    setting_read_all(disk, patient->before);
    g_ptr_array_add(patients, patient);
    return patient;
}

static GPtrArray *list_patients(const struct target *target, json_t *settings)
{
    GPtrArray *patients = LIST_OF(patient_free);

    for (enum setting setting = 0; setting < SETTING_COUNT; setting++) {
        const char *value = facts_text(settings, setting_names[setting]);
        g_autoptr(GPtrArray) disks = settings_disks(target, setting_names[setting]);

        FOR_EACH (const char, disk, disks)
            if (value)
                patient_for(patients, disk)->wanted[setting] = value;
    }
    return patients;
}

static bool write_wanted(const GPtrArray *patients, GError **error)
{
    for (enum setting setting = 0; setting < SETTING_COUNT; setting++)
        FOR_EACH (const struct patient, patient, patients)
            if (patient->wanted[setting] &&
                !setting_keep(patient->disk, setting, patient->wanted[setting], error))
                return false;
    return true;
}

static void put_back(const GPtrArray *patients, GError **error)
{
    for (enum setting setting = 0; setting < SETTING_COUNT; setting++) {
        FOR_EACH (const struct patient, patient, patients) {
            const char *value = facts_text(patient->before, setting_names[setting]);

            if (value && !setting_keep(patient->disk, setting, value, NULL))
                g_prefix_error(error, "%s could not be put back to %s=%s after this: ",
                               block_name(patient->disk), setting_names[setting], value);
        }
    }
}

/* One setting may move another, so all are compared. */
static void report_patient(const struct patient *patient, struct result *result)
{
    g_autoptr(json_t) after = json_object();
    g_autofree char *rule = setting_boot_rule(patient->disk, patient->wanted);

    setting_read_all(patient->disk, after);
    for (enum setting setting = 0; setting < SETTING_COUNT; setting++) {
        const char *name = setting_names[setting];

        if (patient->wanted[setting] ||
            !text_equal(facts_text(patient->before, name), facts_text(after, name)))
            add_change(result, block_name(patient->disk), name, patient->before, after);
    }
    json_array_append_new(list_in(result->run, "boot_rules"), json_from_text(rule));
}

bool change_settings(const struct target *target, json_t *settings, struct result *result,
                     GError **error)
{
    /* A dead run's journal would later undo this change, and a live one's would when it ends. */
    journal_recover(result->remarks);
    if (!settings_check(target, settings, error))
        return false;

    g_autoptr(GPtrArray) patients = list_patients(target, settings);

    FOR_EACH (const struct patient, patient, patients)
        if (!journal_check_settings_free(patient->disk, error))
            return false;
    if (!write_wanted(patients, error)) {
        put_back(patients, error);
        return false;
    }
    FOR_EACH (const struct patient, patient, patients)
        report_patient(patient, result);
    facts_set_text(result->run, "boot_file", SETTING_BOOT_FILE);
    inventory_add_target(result, target);
    return true;
}

bool change_mode(const struct target *target, const char *typed, GError **error)
{
    const GPtrArray *leaves = target->stack->leaves;
    g_autofree char *mode = g_ascii_strup(typed, -1);
    g_autofree char *disk = leaves->len == 1 ? block_whole_disk(leaves->pdata[0]) : NULL;
    g_autofree char *parameter = disk ? libata_mode_parameter(disk, mode) : NULL;
    g_autoptr(json_t) facts = json_object();

    if (!ata_mode_check(typed, error) || !platform_require_linux("setting a transfer mode", error))
        return false;
    if (!parameter)
        return refuse(error, "%s is not one disk on an ATA channel, so it has no mode",
                      target->name);
    drive_add_facts(disk, facts);

    g_autofree char *now = facts_describe(facts, "ata.mode");

    if (ata_mode_rank(mode) > ata_mode_rank(facts_text(facts, "ata.mode_max")))
        return refuse(error, "%s has no %s; its best mode is %s", block_name(disk), mode,
                      facts_text(facts, "ata.mode_max"));
    return refuse(
        error,
        "Linux fixes the transfer mode at boot, so nothing was changed.\n"
        "%s runs in %s. For %s, add this to the kernel's command line:\n"
        "  %s\n"
        "To compare PIO with DMA now: ioverdict run /dev/%s --vary engine=ata-pio,ata-dma",
        block_name(disk), now, mode, parameter, block_name(disk));
}
