<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/org/ticktree/svg">
    <file>flame.js</file>
  </gresource>
</gresources>
