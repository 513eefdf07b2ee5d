// The macros that ncnn's host puts before each of its shaders, for each storage mode. The names are ncnn's interface:
// s is storage, a arithmetic and l shared ("local") memory. Every optional device feature is taken to be missing.
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : enable
#define ncnn_glsl_version 1
#ifndef NCNN_shader_local_memory
#define NCNN_shader_local_memory 1
#endif
#define psc(name) (name == 0 ? p.name : name)

// Each mode says what is stored, and how one, two and four stored values become floats and back.
#when preset=fp32
#define sfp float
#define sfpvec2 vec2
#define sfpvec4 vec4
#define sfpmat4 mat4
#end

#when preset=fp16_storage|fp16_arithmetic
#extension GL_EXT_shader_16bit_storage : require
#define NCNN_fp16_storage 1
#define sfp float16_t
#define sfpvec2 f16vec2
#define sfpvec4 f16vec4
#end

#when preset=bf16_storage
#extension GL_EXT_bfloat16 : require
#extension GL_EXT_shader_explicit_arithmetic_types_int16 : require
#define NCNN_bf16_storage 1
#define sfp bfloat16_t
#define sfpvec2 bf16vec2
#define sfpvec4 bf16vec4
#define roundBFloat16(value) (value)
#end

#when preset=bf16_packed|bf16_storage
#define unpackBFloat2x16(word) uintBitsToFloat(uvec2(word) << uvec2(16, 0) & 0xffff0000u)
#define gpudiag_bfloat(value) (floatBitsToUint(value) + 0x8000u >> 16)
#define packBFloat2x16(pair) (gpudiag_bfloat((pair).y) << 16 | gpudiag_bfloat((pair).x))
#end

#when preset=fp16_packed
#define NCNN_fp16_packed 1
#define gpudiag_from2 unpackHalf2x16
#define gpudiag_to2 packHalf2x16
#end

#when preset=bf16_packed
#define NCNN_bf16_packed 1
#define gpudiag_from2 unpackBFloat2x16
#define gpudiag_to2 packBFloat2x16
#end

#when preset=fp16_arithmetic
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#define NCNN_fp16_arithmetic 1
#define sfpmat4 f16mat4
#define afp float16_t
#define afpvec2 f16vec2
#define afpvec4 f16vec4
#define afpmat4 f16mat4
#otherwise
#define afp float
#define afpvec2 vec2
#define afpvec4 vec4
#define afpmat4 mat4
#end

#when preset=fp16_packed|bf16_packed
#define sfp uint
#define sfpvec2 uint
#define sfpvec4 uvec2
#define gpudiag_from4(words) vec4(gpudiag_from2((words).x), gpudiag_from2((words).y))
#define gpudiag_to4(four) uvec2(gpudiag_to2(vec4(four).xy), gpudiag_to2(vec4(four).zw))
#define buffer_ld1(data, at) gpudiag_from2(data[(at) >> 1])[(at) & 1]
#define buffer_st1(data, at, value) { \
    uint gpudiag_at = uint(at), gpudiag_shift = gpudiag_at % 2u * 16u, gpudiag_half = gpudiag_to2(vec2(value, 0.0)); \
    atomicAnd(data[gpudiag_at / 2u], 0xffff0000u >> gpudiag_shift); \
    atomicOr(data[gpudiag_at / 2u], gpudiag_half << gpudiag_shift); }
#define buffer_cp1(data, at, source, from) { float gpudiag_one = buffer_ld1(source, from); buffer_st1(data, at, gpudiag_one) }
#otherwise
#define gpudiag_from2 afpvec2
#define gpudiag_from4 afpvec4
#define gpudiag_to2 sfpvec2
#define gpudiag_to4 sfpvec4
#define buffer_ld1(data, at) afp(data[at])
#define buffer_st1(data, at, value) { data[at] = sfp(value); }
#define buffer_cp1(data, at, source, from) { data[at] = source[from]; }
#end

#define buffer_ld2(data, at) gpudiag_from2(data[at])
#define buffer_ld4(data, at) gpudiag_from4(data[at])
#define buffer_st2(data, at, pair) { data[at] = gpudiag_to2(pair); }
#define buffer_st4(data, at, four) { data[at] = gpudiag_to4(four); }
#define buffer_cp2(data, at, source, from) { data[at] = source[from]; }
#define buffer_cp4 buffer_cp2

#define gpudiag_gather(load, source, from) load(source, (from).x), load(source, (from).y), load(source, (from).z), load(source, (from).w)
#define gpudiag_scatter(store, data, at, four) \
    for (int gpudiag_lane = 0; gpudiag_lane < 4; gpudiag_lane++) store(data, (at)[gpudiag_lane], four[gpudiag_lane])
#define buffer_cp1to4(data, at, source, from) buffer_st4(data, at, afpvec4(gpudiag_gather(buffer_ld1, source, from)))
#define buffer_cp4to1(data, at, source, from) { \
    afpvec4 gpudiag_four = buffer_ld4(source, from); \
    gpudiag_scatter(buffer_st1, data, at, gpudiag_four) }

// Shared memory holds fours in 16 bits wherever buffers do.
#define lfp float
#define lfp2afp afp
#define afp2lfp float
#define buffer_sm1(data, at) float(buffer_ld1(data, at))
#define buffer_sm4(data, at) afp2lfpvec4(buffer_ld4(data, at))
#when preset=fp32
#define lfpvec4 vec4
#define lfp2afpvec4 vec4
#define afp2lfpvec4 vec4
#otherwise
#when preset=bf16_packed|bf16_storage
#define gpudiag_from_shared unpackBFloat2x16
#define gpudiag_to_shared packBFloat2x16
#otherwise
#define gpudiag_from_shared unpackHalf2x16
#define gpudiag_to_shared packHalf2x16
#end
#define lfpvec4 uvec2
#define lfp2afpvec4(words) afpvec4(gpudiag_from_shared((words).x), gpudiag_from_shared((words).y))
#define afp2lfpvec4(four) uvec2(gpudiag_to_shared(vec4(four).xy), gpudiag_to_shared(vec4(four).zw))
#end

// 8-bit integers, four to a word.
#define sint8 int
#define sint8vec4 int
#define aint8 int
#define aint8vec4 ivec4
#define unpackInt4x8(word) (ivec4(word) << ivec4(24, 16, 8, 0) >> 24)
#define packInt4x8(four) \
    bitfieldInsert(bitfieldInsert(bitfieldInsert(int((four).x), int((four).y), 8, 8), int((four).z), 16, 8), int((four).w), 24, 8)
#define float2int8vec4(four) ivec4(clamp(vec4(four) + 0.5 * sign(vec4(four)), -127.0, 127.0))
#define float2int8(value) float2int8vec4(float(value)).x
#define i8buffer_ld1(data, at) bitfieldExtract(data[(at) >> 2], int(at) % 4 * 8, 8)
#define i8buffer_st1(data, at, value) { \
    int gpudiag_at = int(at), gpudiag_shift = gpudiag_at % 4 * 8, gpudiag_byte = int(value) & 255; \
    atomicAnd(data[gpudiag_at / 4], ~(255 << gpudiag_shift)); \
    atomicOr(data[gpudiag_at / 4], gpudiag_byte << gpudiag_shift); }
#define i8buffer_cp1(data, at, source, from) { int gpudiag_one = i8buffer_ld1(source, from); i8buffer_st1(data, at, gpudiag_one) }
#define i8buffer_ld4(data, at) unpackInt4x8(data[at])
#define i8buffer_sm4(data, at) data[at]
#define i8buffer_st4(data, at, four) { ivec4 gpudiag_four = ivec4(four); data[at] = packInt4x8(gpudiag_four); }
#define i8buffer_cp4 buffer_cp2
#define i8buffer_cp1to4(data, at, source, from) i8buffer_st4(data, at, ivec4(gpudiag_gather(i8buffer_ld1, source, from)))
#define i8buffer_cp4to1(data, at, source, from) { \
    ivec4 gpudiag_four = i8buffer_ld4(source, from); \
    gpudiag_scatter(i8buffer_st1, data, at, gpudiag_four) }

// 16-bit integers, each in a word of its own.
#define sint16 int
#define lint16 int
#define aint16 int
#define sint16vec4 ivec4
#define lint16vec4 ivec4
#define aint16vec4 ivec4
#define lint162aint16 int
#define lint162aint16vec4 ivec4
#define i16buffer_ld1(data, at) data[at]
#define i16buffer_ld4 i16buffer_ld1
#define i16buffer_sm4 i16buffer_ld1
#define i16buffer_st1(data, at, value) { data[at] = int(value); }
#define i16buffer_st4(data, at, four) { data[at] = ivec4(four); }
