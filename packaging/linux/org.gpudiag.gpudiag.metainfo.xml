<?xml version="1.0" encoding="UTF-8"?>
<component type="desktop-application">
  <id>org.gpudiag.gpudiag</id>
  <name>gpudiag</name>
  <summary>Check that a GPU computes machine-learning shaders correctly</summary>
  <metadata_license>MIT</metadata_license>
  <project_license>MIT</project_license>
  <description>
    <p>
      When a model gives wrong numbers on one GPU only, gpudiag finds out why. It runs the shaders that ML libraries
      rely on through OpenGL, OpenGL ES, Vulkan and WebGL, and compares the results with the CPU's.
    </p>
    <p>It names the construct that is broken, tries workarounds on the same GPU, and saves a report to attach to a bug.</p>
  </description>
  <launchable type="desktop-id">gpudiag.desktop</launchable>
  <provides>
    <binary>gpudiag</binary>
  </provides>
  <content_rating type="oars-1.1"/>
</component>
