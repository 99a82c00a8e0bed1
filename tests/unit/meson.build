modelled = files('modelled.c')

# The calibration makes thousands of reports, and so runs without the sanitizers.
foreach name, extra : {
  'ata': [],
  'block': [],
  'calibration': modelled,
  'data': [],
  'pattern': [],
  'schedule': modelled,
  'stats': [],
  'text': [],
}
  test(
    name,
    executable('test_' + name, 'test_' + name + '.c', extra, dependencies: core),
    protocol: 'tap',
    suite: name == 'calibration' ? 'calibration' : 'unit',
    timeout: 300,
  )
endforeach
