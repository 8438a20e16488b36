foreach folder : ['runtime', 'counting', 'patch', 'attach', 'sample', 'library']
  subdir(folder)
endforeach
