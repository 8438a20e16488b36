foreach name : ['events', 'manual', 'outputs', 'record', 'report', 'terminal']
  test('cli-' + name, python,
    args: files('test_' + name + '.py'),
    depends: [ticktree, demo],
    env: test_env,
    suite: 'app',
    timeout: 400,
  )
endforeach
