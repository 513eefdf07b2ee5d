$I op_int_negate($I a) { return -a; }
$I op_int_complement($I a) { return ~a; }
$I op_int_abs($I a) { return abs(a); }
$I op_int_sign($I a) { return sign(a); }
$I op_int_add($I a, $I b) { return a + b; }
$I op_int_subtract($I a, $I b) { return a - b; }
$I op_int_multiply($I a, $I b) { return a * b; }
$I op_int_divide($I a, $I b) { return a / b; }
$I op_int_remainder($I a, $I b) { return a % b; }
$I op_int_and($I a, $I b) { return a & b; }
$I op_int_or($I a, $I b) { return a | b; }
$I op_int_xor($I a, $I b) { return a ^ b; }
$I op_int_shift_left($I a, $I b) { return a << b; }
$I op_int_shift_right($I a, $I b) { return a >> b; }
$I op_int_min($I a, $I b) { return min(a, b); }
$I op_int_max($I a, $I b) { return max(a, b); }
$I op_int_clamp($I a, $I b, $I c) { return clamp(a, b, c); }

#when width=scalar
bool op_int_lessThan($I a, $I b) { return a < b; }
bool op_int_lessThanEqual($I a, $I b) { return a <= b; }
bool op_int_greaterThan($I a, $I b) { return a > b; }
bool op_int_greaterThanEqual($I a, $I b) { return a >= b; }
bool op_int_equal($I a, $I b) { return a == b; }
bool op_int_notEqual($I a, $I b) { return a != b; }
#otherwise
bvec4 op_int_lessThan($I a, $I b) { return lessThan(a, b); }
bvec4 op_int_lessThanEqual($I a, $I b) { return lessThanEqual(a, b); }
bvec4 op_int_greaterThan($I a, $I b) { return greaterThan(a, b); }
bvec4 op_int_greaterThanEqual($I a, $I b) { return greaterThanEqual(a, b); }
bvec4 op_int_equal($I a, $I b) { return equal(a, b); }
bvec4 op_int_notEqual($I a, $I b) { return notEqual(a, b); }
#end
