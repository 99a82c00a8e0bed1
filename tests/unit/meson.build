foreach name : [
]
  test(
    name,
    executable('test_' + name, 'test_' + name + '.c', dependencies: core, build_by_default: false),
    protocol: 'tap',
    timeout: 300,
  )
endforeach
