foreach name : ['lines', 'naming']
  test(name, python,
    args: files('test_' + name + '.py'),
    depends: ticktree,
    env: test_env,
    suite: 'lines',
    timeout: 300,
  )
endforeach
