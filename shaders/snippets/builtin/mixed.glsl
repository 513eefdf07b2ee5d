// A vector with a scalar, and shorter vectors: a compiler has other code for each overload.
vec4 op_add_scalar(vec4 a, vec4 b) { return a + b.x; }
vec4 op_multiply_scalar(vec4 a, vec4 b) { return a * b.x; }
vec4 op_divide_scalar(vec4 a, vec4 b) { return a / b.x; }
vec4 op_mod_scalar(vec4 a, vec4 b) { return mod(a, b.x); }
vec4 op_min_scalar(vec4 a, vec4 b) { return min(a, b.x); }
vec4 op_max_scalar(vec4 a, vec4 b) { return max(a, b.x); }
vec4 op_step_scalar(vec4 a, vec4 b) { return step(b.x, a); }
vec4 op_clamp_scalar(vec4 a, vec4 b, vec4 c) { return clamp(a, b.x, c.x); }
vec4 op_mix_scalar(vec4 a, vec4 b, vec4 c) { return mix(a, b, c.x); }
vec4 op_dot_vec2(vec4 a, vec4 b) { return vec4(dot(a.xy, b.xy)); }
vec4 op_dot_vec3(vec4 a, vec4 b) { return vec4(dot(a.xyz, b.xyz)); }
