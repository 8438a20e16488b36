subdir('runtime')
subdir('host')
