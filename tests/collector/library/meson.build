test('clocks', executable('test-clocks', 'test-clocks.c', dependencies: host_dep),
  env: test_env,
  suite: 'library',
  timeout: 120,
)

foreign_host = executable('foreign-host', 'foreign-host.c', dependencies: host_dep)

foreach name : ['aarch64', 'counters', 'dlang', 'recording_clocks', 'standalone']
  test(name, python,
    args: files('test_' + name + '.py'),
    depends: foreign_host,
    env: test_env,
    suite: 'library',
    timeout: 400,
  )
endforeach
