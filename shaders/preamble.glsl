// Put before every shader that has no #version of its own.
#when language=es
#version $version es
$extensions
precision highp float;
precision highp int;
precision highp sampler2D;
precision highp usampler2D;
precision highp sampler3D;
#otherwise
#version $version core
$extensions
#end
