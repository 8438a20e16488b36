if host_machine.cpu_family() == 'x86_64'
  foreach name : ['Counts', 'Timers']
    test(name.to_lower(), python,
      args: [files('test_counting.py'), name],
      env: test_env,
      suite: 'counting',
      timeout: 600,
    )
  endforeach
  test('repeats', python,
    args: [files('test_repeats.py'), 'Repeats'],
    env: test_env,
    suite: 'counting',
    timeout: 600,
  )
endif

test('counter', executable('test-counter', 'test-counter.c', dependencies: host_dep),
  env: test_env,
  suite: 'counting',
)
