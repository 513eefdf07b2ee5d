#needs integer_mix
$I op_int_mix($I a, $I b, $U c) { return mix(a, b, $B(c)); }
$U op_uint_mix($U a, $U b, $U c) { return mix(a, b, $B(c)); }
