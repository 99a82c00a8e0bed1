/*
 * spin SECONDS: spins at idle priority. Prints the share of the time that was taken from it, and
 * the first IDE channel's interrupts meanwhile.
 */
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static double now_s(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static long ide_interrupts(void)
{
    FILE *file = fopen("/proc/interrupts", "re");
    char line[256];
    long count = 0;

    if (!file)
        exit(2);
    while (!count && fgets(line, sizeof line, file))
        if (strncmp(line, " 14:", 4) == 0)
            count = strtol(line + 4, NULL, 10);
    (void)fclose(file);
    return count;
}

/* A turn takes well under this, so a longer one was interrupted. */
#define LONGEST_TURN_S 3e-6

int main(int argc, char **argv)
{
    double seconds = argc == 2 ? strtod(argv[1], NULL) : 0;
    long interrupts = ide_interrupts();
    double start = now_s();
    double taken = 0;

    if (seconds <= 0 || sched_setscheduler(0, SCHED_IDLE, &(struct sched_param){0}) != 0)
        return 2;
    for (double before = start; before < start + seconds;) {
        double now = now_s();

        taken += now - before > LONGEST_TURN_S ? now - before : 0;
        before = now;
    }
    printf("%f %ld\n", taken / seconds, ide_interrupts() - interrupts);
    return 0;
}
