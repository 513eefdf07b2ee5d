#needs bit_functions
$U op_bitfieldReverse($U a) { return bitfieldReverse(a); }
$I op_bitCount($U a) { return bitCount(a); }
$I op_findLSB($U a) { return findLSB(a); }
$I op_findMSB($U a) { return findMSB(a); }
$I op_findMSB_signed($I a) { return findMSB(a); }
$U op_bitfieldExtract($U a, $I b, $I c) { return bitfieldExtract(a, int(b), int(c)); }
$I op_bitfieldExtract_signed($I a, $I b, $I c) { return bitfieldExtract(a, int(b), int(c)); }
$U op_bitfieldInsert($U a, $U b, $I c) { return bitfieldInsert(a, b, int(c) & 255, int(c) >> 8); }

// Both results go into one word, so that an error in either shows.
$U op_uaddCarry($U a, $U b) { $U carry; $U sum = uaddCarry(a, b, carry); return sum ^ carry; }
$U op_usubBorrow($U a, $U b) { $U borrow; $U rest = usubBorrow(a, b, borrow); return rest ^ borrow; }
$U op_umulExtended($U a, $U b) { $U high, low; umulExtended(a, b, high, low); return high * 3u + low; }
$I op_imulExtended($I a, $I b) { $I high, low; imulExtended(a, b, high, low); return high * 3 + low; }

$F op_frexp_significand($F a) { $I exponent; return frexp(a, exponent); }
$I op_frexp_exponent($F a) { $I exponent; frexp(a, exponent); return exponent; }
$F op_ldexp($F a, $I b) { return ldexp(a, b); }
