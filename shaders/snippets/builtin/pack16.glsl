// Each field gets a lane of its own, where it can be judged.
#needs pack16
uvec4 fields(uint xy, uint zw) { return uvec4(xy, xy >> 16, zw, zw >> 16) & 0xFFFFu; }
uvec2 words(uvec4 a) { return a.xz & 0xFFFFu | a.yw << 16; }

uvec4 op_packUnorm2x16(vec4 a) { return fields(packUnorm2x16(a.xy), packUnorm2x16(a.zw)); }
ivec4 op_packSnorm2x16(vec4 a) { return ivec4(fields(packSnorm2x16(a.xy), packSnorm2x16(a.zw)) << 16) >> 16; }
uvec4 op_packHalf2x16(vec4 a) { return fields(packHalf2x16(a.xy), packHalf2x16(a.zw)); }
vec4 op_unpackUnorm2x16(uvec4 a) { uvec2 w = words(a); return vec4(unpackUnorm2x16(w.x), unpackUnorm2x16(w.y)); }
vec4 op_unpackSnorm2x16(ivec4 a) { uvec2 w = words(uvec4(a)); return vec4(unpackSnorm2x16(w.x), unpackSnorm2x16(w.y)); }
vec4 op_unpackHalf2x16(uvec4 a) { uvec2 w = words(a); return vec4(unpackHalf2x16(w.x), unpackHalf2x16(w.y)); }
