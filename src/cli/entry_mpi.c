/* ioverdict-mpi, and all that knows of MPI. Rank 0 is ioverdict itself; the others are its agents.
 */
#include "cli/commands.h"
#include "cli/console.h"
#include "os/clock.h"
#include "os/signals.h"
#include "probe/peers.h"
#include "runner/remote/ranks.h"

#include <mpi.h>
#include <sched.h>

/* MPI's own waits spin, which would take CPU from the ranks that still work. */
#define SPIN_NS (20 * MICROSECOND)
#define EAGER_SPIN_NS (20 * MILLISECOND)
#define LONGEST_NAP_NS (500 * MICROSECOND)
/* After a signal, another rank may be dead. mpirun gives rank 0 a second to report. */
#define REPORTER_PATIENCE_NS (400 * MILLISECOND)
#define PATIENCE_NS (10 * SECOND)

static MPI_Comm all;
static bool gave_up;

struct wait {
    uint64_t start_ns;
    uint64_t spin_ns;
    uint64_t stopped_ns;
};

static bool keep_waiting(struct wait *wait)
{
    uint64_t now_ns = clock_now_ns();

    if (!stop_requested() || !wait->stopped_ns)
        wait->stopped_ns = now_ns;
    gave_up |= now_ns - wait->stopped_ns > (peers->rank ? PATIENCE_NS : REPORTER_PATIENCE_NS);
    if (now_ns - wait->start_ns < wait->spin_ns)
        sched_yield();
    else
        clock_sleep_ns(MIN((now_ns - wait->start_ns) / 8, LONGEST_NAP_NS));
    return !gave_up;
}

static bool complete(MPI_Request *request, uint64_t spin_ns)
{
    struct wait wait = {clock_now_ns(), spin_ns};
    int done = false;

    while (MPI_Test(request, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && !done &&
           keep_waiting(&wait))
        continue;
    return done;
}

/* NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): it does not know MPI_Test. */
static bool most(double *values, int count, bool eager)
{
    MPI_Request request;

    return !gave_up &&
           MPI_Iallreduce(MPI_IN_PLACE, values, count, MPI_DOUBLE, MPI_MAX, all, &request) ==
               MPI_SUCCESS &&
           complete(&request, eager ? EAGER_SPIN_NS : SPIN_NS);
}

static bool receive(GBytes **in, int from)
{
    struct wait wait = {clock_now_ns(), SPIN_NS};
    MPI_Request request;
    MPI_Status status;
    int arrived = false;
    int length = 0;

    while (MPI_Iprobe(from, 0, all, &arrived, &status) == MPI_SUCCESS && !arrived)
        if (!keep_waiting(&wait))
            return false;
    MPI_Get_count(&status, MPI_BYTE, &length);

    g_autofree void *buffer = g_malloc((size_t)length);

    MPI_Irecv(buffer, length, MPI_BYTE, from, 0, all, &request);
    if (complete(&request, SPIN_NS))
        *in = g_bytes_new_take(g_steal_pointer(&buffer), (size_t)length);
    return !gave_up;
}

static bool exchange(GBytes *out, unsigned to, GBytes **in, unsigned from)
{
    MPI_Request request = MPI_REQUEST_NULL;

    if (out && !gave_up)
        MPI_Isend(g_bytes_get_data(out, NULL), (int)g_bytes_get_size(out), MPI_BYTE, (int)to, 0,
                  all, &request);
    return !gave_up && (!in || receive(in, (int)from)) && complete(&request, SPIN_NS);
}
/* NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker) */

static unsigned ask(int (*question)(MPI_Comm, int *), MPI_Comm group)
{
    int answer = 0;

    question(group, &answer);
    return (unsigned)answer;
}

/* Ranks are numbered anew, node by node, however the launcher dealt them out. */
static struct peers join(void)
{
    unsigned given_rank = ask(MPI_Comm_rank, MPI_COMM_WORLD);
    int first_on_node = (int)given_rank;
    MPI_Comm node;

    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Bcast(&first_on_node, 1, MPI_INT, 0, node);
    MPI_Comm_split(MPI_COMM_WORLD, 0, first_on_node, &all);

    struct peers joined = {
        .rank = ask(MPI_Comm_rank, all),
        .count = ask(MPI_Comm_size, all),
        .node_rank = ask(MPI_Comm_rank, node),
        .node_count = ask(MPI_Comm_size, node),
        .label = g_strdup_printf("rank %u on %s", given_rank, g_get_host_name()),
        .most = most,
        .exchange = exchange,
    };

    MPI_Allreduce(&joined.node_count, &joined.reach, 1, MPI_UNSIGNED, MPI_MAX, all);
    if (joined.reach == joined.count)
        joined.reach = 1;
    MPI_Comm_free(&node);
    return joined;
}

int main(int argc, char **argv)
{
    static struct peers joined;
    int status = STATUS_DONE;
    int threading;

    if (argc < 1 || !console_open())
        return STATUS_REFUSED;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
    joined = join();
    peers = &joined;
    if (joined.rank == 0) {
        status = cli_main(argc, argv);
        ranks_dismiss();
    } else {
        g_set_prgname(argv[0]);
        ranks_serve();
    }
    if (gave_up)
        return STATUS_SIGNAL_BASE + stop_requested();
    MPI_Finalize();
    return status;
}
