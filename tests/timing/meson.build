test('apportion', executable('test-apportion', 'apportion.c', dependencies: host_dep),
  env: test_env,
  suite: 'timing',
)
