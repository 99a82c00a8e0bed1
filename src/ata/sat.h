/* SCSI/ATA Translation: a command wrapped as ATA PASS-THROUGH (16), and the sense data unwrapped.
 */
#pragma once

#include "ata/fault.h"
#include "os/scsi.h"

struct scsi_command sat_wrap(const struct ata_command *command, void *data);
struct ata_answer sat_read_sense(const struct scsi_command *ended);
