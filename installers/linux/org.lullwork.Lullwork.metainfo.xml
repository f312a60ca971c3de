<?xml version="1.0" encoding="UTF-8"?>
<component type="desktop-application">
  <id>org.lullwork.Lullwork</id>
  <name>Lullwork</name>
  <summary>Lend your idle GPU to train a language model</summary>
  <metadata_license>CC0-1.0</metadata_license>
  <description>
    <p>Paste an invite, see what the project will cost you, and join. Lullwork trains only while your PC is idle, cool
    and on mains. A key press or a game gives the GPU back at once.</p>
    <p>It can also host a project of your own, and have a crowd train a model on your text.</p>
  </description>
  <launchable type="desktop-id">lullwork.desktop</launchable>
  <url type="homepage">@PAGE@</url>
  <provides>
    <binary>lullwork</binary>
    <binary>lullwork-desktop</binary>
    <mediatype>x-scheme-handler/lullwork</mediatype>
  </provides>
  <content_rating type="oars-1.1"/>
  <releases>
    <release version="@VERSION@" date="@DATE@"/>
  </releases>
</component>
