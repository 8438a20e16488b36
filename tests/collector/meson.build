foreach folder : ['runtime', 'counting', 'heap', 'patch', 'attach', 'freestanding', 'sample', 'library']
  subdir(folder)
endforeach
