sources += files(
  'command.c',
  'disk.c',
  'fault.c',
  'identify.c',
  'mode.c',
  'passthrough.c',
  'sat.c',
  'smart.c',
)
