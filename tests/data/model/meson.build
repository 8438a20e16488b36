foreach name : ['session', 'events', 'figures', 'labels', 'timeline']
  test(name,
    executable('test-' + name, 'test-' + name + '.c', dependencies: data_dep, link_with: sample_lib),
    env: test_env,
    suite: 'model',
    timeout: 240,
  )
endforeach
