// Moves texels and does nothing else. The side that is not under test holds integers, which no driver may round.
#when direction=upload
#when sampler!=highp
#needs mediump
// lowp is what a sampler gets when a shader does not say.
precision $sampler sampler2D;
#end
uniform sampler2D a;
out uvec4 result;
#define CONVERT floatBitsToUint
#end
#when direction=render
uniform usampler2D a;
out vec4 result;
#define CONVERT uintBitsToFloat
#end
#when direction=integers
uniform usampler2D a;
out uvec4 result;
#define CONVERT uvec4
#end

void main() {
    result = CONVERT(texelFetch(a, ivec2(gl_FragCoord.xy), 0));
}
