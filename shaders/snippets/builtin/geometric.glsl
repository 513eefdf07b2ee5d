$F op_length($F a) { return $F(length(a)); }
$F op_normalize($F a) { return normalize(a); }
$F op_distance($F a, $F b) { return $F(distance(a, b)); }
$F op_dot($F a, $F b) { return $F(dot(a, b)); }
$F op_reflect($F a, $F b) { return reflect(a, b); }
$F op_faceforward($F a, $F b, $F c) { return faceforward(a, b, c); }
$F op_refract($F a, $F b, $F c) { return refract(a, b, float(c)); }

#when width=vec4
vec4 op_cross(vec4 a, vec4 b) { return vec4(cross(a.xyz, b.xyz), 0.0); }

vec4 columns(mat2 m) { return vec4(m[0], m[1]); }
vec4 op_transpose(vec4 a) { return columns(transpose(mat2(a))); }
vec4 op_determinant(vec4 a) { return vec4(determinant(mat2(a))); }
vec4 op_inverse(vec4 a) { return columns(inverse(mat2(a))); }
vec4 op_matrixCompMult(vec4 a, vec4 b) { return columns(matrixCompMult(mat2(a), mat2(b))); }
vec4 op_outerProduct(vec4 a, vec4 b) { return columns(outerProduct(a.xy, b.xy)); }
vec4 op_matrix_multiply(vec4 a, vec4 b) { return columns(mat2(a) * mat2(b)); }
#end
