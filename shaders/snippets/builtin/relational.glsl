#when width=scalar
bool op_lessThan($F a, $F b) { return a < b; }
bool op_lessThanEqual($F a, $F b) { return a <= b; }
bool op_greaterThan($F a, $F b) { return a > b; }
bool op_greaterThanEqual($F a, $F b) { return a >= b; }
bool op_equal($F a, $F b) { return a == b; }
bool op_notEqual($F a, $F b) { return a != b; }
#otherwise
bvec4 op_lessThan($F a, $F b) { return lessThan(a, b); }
bvec4 op_lessThanEqual($F a, $F b) { return lessThanEqual(a, b); }
bvec4 op_greaterThan($F a, $F b) { return greaterThan(a, b); }
bvec4 op_greaterThanEqual($F a, $F b) { return greaterThanEqual(a, b); }
bvec4 op_equal($F a, $F b) { return equal(a, b); }
bvec4 op_notEqual($F a, $F b) { return notEqual(a, b); }
#end
$B op_isnan($F a) { return isnan(a); }
$B op_isinf($F a) { return isinf(a); }
$B op_float_to_bool($F a) { return $B(a); }
$I op_float_to_int($F a) { return $I(a); }
$U op_float_to_uint($F a) { return $U(a); }
$F op_int_to_float($I a) { return $F(a); }
$F op_uint_to_float($U a) { return $F(a); }
$F op_bool_to_float($U a) { return $F($B(a)); }
$I op_floatBitsToInt($F a) { return floatBitsToInt(a); }
$F op_intBitsToFloat($I a) { return intBitsToFloat(a); }

#when width=vec4
bvec4 op_any(uvec4 a) { return bvec4(any(bvec4(a))); }
bvec4 op_all(uvec4 a) { return bvec4(all(bvec4(a))); }
bvec4 op_not(uvec4 a) { return not(bvec4(a)); }
#end
