// ncnn's pack4 blobs. `lanes` is the type of the arithmetic, and `stored_lanes` that of a buffer's elements.
// A shape is (w, h, c, cstep), in texels.
#when storage=fp16_arithmetic
#needs float16
#define lanes f16vec4
#otherwise
#define lanes vec4
#end

#when memory=image
#needs images
#when storage=fp32
#define IMAGE_FORMAT rgba32f
#otherwise
#define IMAGE_FORMAT rgba16f
#end
#define LOAD(blob, shape, place) lanes(texelFetch(blob, place, 0))
#define STORE(blob, shape, place, value) imageStore(blob, place, vec4(value))
#otherwise
int index_of(ivec4 shape, ivec3 place) {
    return place.z * shape.w + place.y * shape.x + place.x;
}

#when storage=fp16_packed
#needs pack16
#define stored_lanes uvec2

vec4 unpacked(uvec2 halves) {
    return vec4(unpackHalf2x16(halves.x), unpackHalf2x16(halves.y));
}

uvec2 as_halves(vec4 value) {
    return uvec2(packHalf2x16(value.rg), packHalf2x16(value.ba));
}

#define LOAD(blob, shape, place) unpacked(blob[index_of(shape, place)])
#define STORE(blob, shape, place, value) blob[index_of(shape, place)] = as_halves(value)
#otherwise
#when storage=fp32
#define stored_lanes vec4
#otherwise
#needs storage16
#define stored_lanes f16vec4
#end
#define LOAD(blob, shape, place) lanes(blob[index_of(shape, place)])
#define STORE(blob, shape, place, value) blob[index_of(shape, place)] = stored_lanes(value)
#end
#end
