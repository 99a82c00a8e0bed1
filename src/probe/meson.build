sources += files(
  'change.c',
  'drive.c',
  'inventory.c',
  'meter.c',
  'peers.c',
  'profiler.c',
  'reinit.c',
  'settings.c',
  'takeover.c',
  'target_facts.c',
  'ticker.c',
)
