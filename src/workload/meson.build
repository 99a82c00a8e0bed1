sources += files(
  'basic.c',
  'command.c',
  'crew.c',
  'data.c',
  'dataset.c',
  'desk.c',
  'ledger.c',
  'loop.c',
  'pattern.c',
  'stream.c',
  'workload.c',
  'workshop.c',
)
