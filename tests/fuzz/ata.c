/* The target for what a disk sends: IDENTIFY, SMART and sense data. */
#include "ata/sat.h"
#include "ata/smart.h"
#include "fuzz.h"
#include "model/about.h"

#include <string.h>

/* Otherwise the checksum would turn nearly every input away. */
static void seal(uint8_t *sector)
{
    uint8_t sum = 0;

    for (int i = 0; i < IDENTIFY_BYTES - 1; i++)
        sum += sector[i];
    sector[IDENTIFY_BYTES - 1] = (uint8_t)-sum;
}

static void check_commands(const struct ata_identity *identity, const struct ata_answer *answer)
{
    uint32_t sectors = (uint32_t)MIN(ata_most_sectors(identity), identity->sectors);

    for (enum ata_protocol protocol = 0; protocol < ATA_NO_DATA; protocol++) {
        struct ata_command command =
            ata_transfer(identity, protocol, false, identity->sectors - sectors, sectors);

        sat_wrap(&command, NULL);
        if (answer->outcome != ATA_DONE)
            g_free(ata_describe_failure(&command, answer));
    }
}

/* The three, one after the other. */
bool fuzz_ata(const GString *input)
{
    struct {
        uint8_t identify[IDENTIFY_BYTES];
        uint8_t smart[IDENTIFY_BYTES];
        uint8_t sense[64];
    } sent = {0};
    struct scsi_command ended = {0};
    g_autoptr(GError) error = NULL;

    memcpy(&sent, input->str, MIN(input->len, sizeof sent));
    memcpy(ended.sense, sent.sense, sizeof ended.sense);
    seal(sent.identify);
    seal(sent.smart);

    struct ata_answer answer = sat_read_sense(&ended);
    bool is_disk = identify_check(sent.identify, &error);

    if (!check_answer(is_disk, error))
        return false;

    struct ata_identity identity = identify_decode(sent.identify);
    g_autoptr(result_t) result = result_new_about(ABOUT_IDENTIFY);
    struct setup *setup = result_add_setup(result, "disk");

    check_commands(&identity, &answer);
    identify_add_facts(sent.identify, setup->facts);
    smart_add_facts(sent.smart, setup->facts);
    check_result(result);
    return true;
}
