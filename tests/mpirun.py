"""Open MPI on this machine alone: ranks talk through shared memory, and mpirun over loopback."""
# Without its plug-ins, hwloc does not spend seconds under ASan on the names of PCI devices.
MPIRUN = (
    "env HWLOC_PLUGINS_PATH=/nonexistent "
    "mpirun --allow-run-as-root --oversubscribe --bind-to none --mca plm isolated --mca pml ob1 "
    "--mca btl self,vader --mca osc sm --mca oob_tcp_if_include lo"
).split()
