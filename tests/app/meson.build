foreach name : ['events', 'manual', 'outputs', 'record', 'report', 'terminal', 'timeline']
  test('cli-' + name, python,
    args: files('test_' + name + '.py'),
    depends: [ticktree, demo, make_timeline],
    env: test_env,
    suite: 'app',
    timeout: 400,
  )
endforeach
