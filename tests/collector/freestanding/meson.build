if host_machine.cpu_family() == 'x86_64'
  foreach name : ['Launching', 'Languages', 'Go']
    test(name.to_lower(), python,
      args: [files('test_freestanding.py'), name],
      env: test_env,
      suite: 'freestanding',
      timeout: 600,
    )
  endforeach
endif
