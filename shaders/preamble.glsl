// Put before every shader that has no #version of its own.
#when language=es
#version $version es
$extensions
precision highp float;
precision highp int;
precision highp sampler2D;
precision highp usampler2D;
precision highp sampler3D;
precision highp isampler2D;
precision highp isampler3D;
precision highp usampler3D;
precision highp sampler2DArray;
precision highp isampler2DArray;
precision highp usampler2DArray;
// Shaders leave these to the preamble: before 4.40, desktop GLSL takes no precision on a sampler or an image.
#when version=310|320
precision highp image2D;
precision highp image3D;
precision highp iimage2D;
precision highp uimage2D;
precision highp image2DArray;
#end
#otherwise
// glslang takes twice as long to start for 4.50, which only shaders with extensions need.
#when language=vulkan extended=False
#version 440 core
#otherwise
#version $version core
#end
$extensions
#end
