if host_machine.cpu_family() == 'x86_64'
  foreach name : ['Allocators', 'Paths', 'Tasks', 'Reading']
    test('heap-' + name.to_lower(), python,
      args: [files('test_heap.py'), name],
      env: test_env,
      suite: 'heap',
      timeout: 600,
    )
  endforeach
endif
