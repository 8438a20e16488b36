if host_machine.cpu_family() == 'x86_64'
  foreach name : ['Counts', 'Timers']
    test(name.to_lower(), python,
      args: [files('test_counting.py'), name],
      env: test_env,
      suite: 'counting',
      timeout: 600,
    )
  endforeach
endif
