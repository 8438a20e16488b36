cli_test_sessions = static_library('cli-test-sessions', 'sessions.c', dependencies: data_dep)

foreach name : ['compare', 'figures', 'merge']
  test('cli-' + name,
    executable('test-' + name, 'test-' + name + '.c',
      dependencies: data_dep,
      link_with: cli_test_sessions,
    ),
    env: test_env,
    suite: 'cli',
    timeout: 120,
  )
endforeach

foreach name : ['manual', 'record', 'report']
  test('cli-' + name, python,
    args: files('test_' + name + '.py'),
    depends: [ticktree, demo],
    env: test_env,
    suite: 'cli',
    timeout: 400,
  )
endforeach
