modelled = files('modelled.c')

if platform == 'linux'
  test(
    'block',
    executable('test_block', 'test_block.c', dependencies: core),
    protocol: 'tap',
    suite: 'unit',
  )
endif

# The calibration makes thousands of reports, and so runs without the sanitizers.
foreach name, extra : {
  'ahci': files('scripted.c'),
  'ata': [],
  'buffers': [],
  'calibration': modelled,
  'data': [],
  'dealer': [],
  'geom': files('../../src/os/freebsd/geom.c'),
  'merge': [],
  'pattern': [],
  'proof': [],
  'schedule': modelled,
  'stats': [],
  'text': [],
  'wire': [],
}
  test(
    name,
    executable('test_' + name, 'test_' + name + '.c', extra, dependencies: core),
    protocol: 'tap',
    suite: name == 'calibration' ? 'calibration' : 'unit',
    timeout: 300,
  )
endforeach
