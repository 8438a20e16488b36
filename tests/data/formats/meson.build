formats_support = static_library('formats-support', 'support.c', dependencies: data_dep)

foreach name : ['output', 'round-trips', 'session-file']
  test(name,
    executable(name, name + '.c', link_with: formats_support, dependencies: data_dep),
    env: test_env,
    suite: 'formats',
    timeout: 600,
  )
endforeach

foreach name : ['flame_browser', 'limits', 'readers', 'trace_log', 'writers']
  test(name, python,
    args: files('test_' + name + '.py'),
    env: test_env,
    suite: 'formats',
    timeout: 600,
  )
endforeach
