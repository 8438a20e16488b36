<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/org/ticktree/Ticktree/views">
    <file>callers-view.ui</file>
    <file>calls-view.ui</file>
    <file>compare-view.ui</file>
    <file>flame-view.ui</file>
    <file>graph-view.ui</file>
    <file>overview-view.ui</file>
    <file>source-view.ui</file>
    <file>tree-view.ui</file>
  </gresource>
</gresources>
