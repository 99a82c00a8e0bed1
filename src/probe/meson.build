sources += files(
  'depth_watch.c',
  'meter.c',
  'settings.c',
  'target_facts.c',
)
