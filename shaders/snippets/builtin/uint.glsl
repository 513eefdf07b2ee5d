$U op_uint_negate($U a) { return -a; }
$U op_uint_complement($U a) { return ~a; }
$U op_uint_add($U a, $U b) { return a + b; }
$U op_uint_subtract($U a, $U b) { return a - b; }
$U op_uint_multiply($U a, $U b) { return a * b; }
$U op_uint_divide($U a, $U b) { return a / b; }
$U op_uint_remainder($U a, $U b) { return a % b; }
$U op_uint_and($U a, $U b) { return a & b; }
$U op_uint_or($U a, $U b) { return a | b; }
$U op_uint_xor($U a, $U b) { return a ^ b; }
$U op_uint_shift_left($U a, $U b) { return a << b; }
$U op_uint_shift_right($U a, $U b) { return a >> b; }
$U op_uint_min($U a, $U b) { return min(a, b); }
$U op_uint_max($U a, $U b) { return max(a, b); }
$U op_uint_clamp($U a, $U b, $U c) { return clamp(a, b, c); }

#when width=scalar
bool op_uint_lessThan($U a, $U b) { return a < b; }
bool op_uint_lessThanEqual($U a, $U b) { return a <= b; }
bool op_uint_greaterThan($U a, $U b) { return a > b; }
bool op_uint_greaterThanEqual($U a, $U b) { return a >= b; }
bool op_uint_equal($U a, $U b) { return a == b; }
bool op_uint_notEqual($U a, $U b) { return a != b; }
#otherwise
bvec4 op_uint_lessThan($U a, $U b) { return lessThan(a, b); }
bvec4 op_uint_lessThanEqual($U a, $U b) { return lessThanEqual(a, b); }
bvec4 op_uint_greaterThan($U a, $U b) { return greaterThan(a, b); }
bvec4 op_uint_greaterThanEqual($U a, $U b) { return greaterThanEqual(a, b); }
bvec4 op_uint_equal($U a, $U b) { return equal(a, b); }
bvec4 op_uint_notEqual($U a, $U b) { return notEqual(a, b); }
#end
