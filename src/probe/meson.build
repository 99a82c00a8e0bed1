sources += files(
  'change.c',
  'depth_watch.c',
  'drive.c',
  'inventory.c',
  'meter.c',
  'reinit.c',
  'settings.c',
  'target_facts.c',
)
