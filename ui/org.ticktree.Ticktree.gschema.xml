<?xml version="1.0" encoding="UTF-8"?>
<schemalist gettext-domain="ticktree">
  <schema id="org.ticktree.Ticktree" path="/org/ticktree/Ticktree/">
    <key name="window-size" type="(ii)">
      <default>(1360, 820)</default>
      <summary>Width and height of the window</summary>
    </key>
    <key name="maximized" type="b">
      <default>false</default>
      <summary>Whether the window is maximized</summary>
    </key>
    <key name="style" type="s">
      <choices>
        <choice value="system"/>
        <choice value="light"/>
        <choice value="dark"/>
      </choices>
      <default>'system'</default>
      <summary>Light or dark appearance</summary>
    </key>
    <key name="show-code" type="b">
      <default>false</default>
      <summary>Whether machine code is shown beside the source</summary>
    </key>
    <key name="show-functions" type="b">
      <default>true</default>
      <summary>Whether the function list is shown</summary>
    </key>
    <key name="list-width" type="i">
      <default>0</default>
      <summary>Width of the function list, or 0 for about half of the window</summary>
    </key>
    <key name="show-timeline" type="b">
      <default>true</default>
      <summary>Whether the timeline is shown above the views</summary>
    </key>
    <key name="show-terminal" type="b">
      <default>true</default>
      <summary>Whether the terminal of a launched program is shown</summary>
    </key>
    <key name="export-format" type="s">
      <default>'trace-def'</default>
      <summary>The format that was exported last</summary>
    </key>
    <key name="graph-caller-depth" type="u">
      <range min="0" max="50"/>
      <default>2</default>
      <summary>Levels of callers in the call graph</summary>
    </key>
    <key name="graph-callee-depth" type="u">
      <range min="0" max="50"/>
      <default>2</default>
      <summary>Levels of callees in the call graph</summary>
    </key>
    <key name="graph-least-percent" type="d">
      <range min="0" max="50"/>
      <default>1</default>
      <summary>The least share of time that gets a function into the call graph</summary>
    </key>
    <key name="graph-most-functions" type="u">
      <range min="2" max="1000"/>
      <default>30</default>
      <summary>The most functions in the call graph</summary>
    </key>
    <key name="graph-func-colours" type="b">
      <default>false</default>
      <summary>Whether the call graph is coloured by func time and not by tree time</summary>
    </key>
    <key name="graph-direction" type="u">
      <range min="0" max="2"/>
      <default>0</default>
      <summary>The call graph runs as fits best (0), downwards (1) or from left to right (2)</summary>
    </key>
    <key name="graph-fits" type="b">
      <default>true</default>
      <summary>Whether the call graph shows only as many functions as fit the window</summary>
    </key>
    <key name="source-moves" type="a(ayay)">
      <default>[]</default>
      <summary>Where source folders were when programs were built, and where they are now</summary>
    </key>
    <key name="tables" type="a{s(sba{s(bi)})}">
      <default>{}</default>
      <summary>For each table its sort column and direction, and its columns with their widths</summary>
    </key>
    <key name="launches" type="aa{sv}">
      <default>[]</default>
      <summary>The programs that were profiled last, newest first, with their options</summary>
    </key>
  </schema>
</schemalist>
