if host_machine.cpu_family() == 'x86_64'
  foreach name : ['Entries', 'Host', 'Unwinding', 'Libraries', 'Languages', 'DebianPrograms']
    test(name.to_lower(), python,
      args: [files('test_patching.py'), name],
      env: test_env,
      suite: 'patch',
      timeout: 400,
    )
  endforeach
endif

if host_machine.cpu_family() == 'x86_64'
  test('cache', python, args: files('test_cache.py'), env: test_env, suite: 'patch', timeout: 600)
endif
