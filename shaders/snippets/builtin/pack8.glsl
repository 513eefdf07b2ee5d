// Each field gets a lane of its own, where it can be judged.
#needs pack8
uvec4 fields(uint word) { return uvec4(word) >> uvec4(0, 8, 16, 24) & 0xFFu; }
uint joined(uvec4 a) { a = (a & 0xFFu) << uvec4(0, 8, 16, 24); return a.x | a.y | a.z | a.w; }

uvec4 op_packUnorm4x8(vec4 a) { return fields(packUnorm4x8(a)); }
ivec4 op_packSnorm4x8(vec4 a) { return ivec4(fields(packSnorm4x8(a)) << 24) >> 24; }
vec4 op_unpackUnorm4x8(uvec4 a) { return unpackUnorm4x8(joined(a)); }
vec4 op_unpackSnorm4x8(ivec4 a) { return unpackSnorm4x8(joined(uvec4(a))); }
