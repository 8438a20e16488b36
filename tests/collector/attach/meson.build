if host_machine.cpu_family() == 'x86_64'
  foreach group : ['Counting', 'OrdinaryUser', 'Harmless', 'Moved', 'Killed', 'Refusals']
    test(group, python, args: [files('test_attach.py'), group],
      env: test_env, suite: 'attach', timeout: 600)
  endforeach
  foreach group : ['Freestanding', 'Containers']
    test(group, python, args: [files('test_freestanding.py'), group],
      env: test_env, suite: 'attach', timeout: 600)
  endforeach
  test('yama', executable('test-yama', 'test-yama.c', dependencies: host_dep),
    env: test_env, suite: 'attach')
endif
