// Copies one vec4 in each invocation, through each kind of memory that a compute shader has.
#when memory=half_buffer
#needs storage16
#end
#when memory=image|half_image
#needs images
#end
layout(local_size_x = 8, local_size_y = 8) in;

#when memory=image|half_image
layout(binding = 0, rgba32f) readonly uniform image2D a;
layout(binding = 1, $image_format) writeonly uniform image2D result;
#end
#when memory=buffer|half_buffer
layout(std430, binding = 0) readonly buffer A { vec4 a[]; };
#end
#when memory=block
layout(std140, binding = 0) uniform A { vec4 a[256]; };
#end
#when memory=sampler
layout(binding = 0) uniform sampler2D a;
#end
#when memory=buffer|block|sampler
layout(std430, binding = 1) writeonly buffer Result { vec4 result[]; };
#end
#when memory=half_buffer
layout(std430, binding = 1) writeonly buffer Result { f16vec4 result[]; };
#end

void main() {
    ivec2 at = ivec2(gl_GlobalInvocationID.xy);
#when memory=image|half_image
    imageStore(result, at, imageLoad(a, at));
#end
#when memory=sampler
    result[at.y * 16 + at.x] = texelFetch(a, at, 0);
#end
#when memory=buffer|block
    result[at.y * 16 + at.x] = a[at.y * 16 + at.x];
#end
#when memory=half_buffer
    result[at.y * 16 + at.x] = f16vec4(a[at.y * 16 + at.x]);
#end
}
